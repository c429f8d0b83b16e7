-- A music shop: quoted names, keys added afterwards, a table that refers to itself.
CREATE TABLE "Artist" ("ArtistId" int NOT NULL, "Name" varchar(120), CONSTRAINT "PK_Artist" PRIMARY KEY ("ArtistId"));
CREATE TABLE "Album" ("AlbumId" int PRIMARY KEY, "Title" varchar(160) NOT NULL, "ArtistId" int NOT NULL);
CREATE TABLE "Employee" ("EmployeeId" int PRIMARY KEY, "ReportsTo" int, "HireDate" timestamp);
CREATE TABLE "Track" ("TrackId" int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "AlbumId" int, "UnitPrice" numeric(10,2) NOT NULL);
CREATE TABLE "PlaylistTrack" ("PlaylistId" int, "TrackId" int, PRIMARY KEY ("PlaylistId", "TrackId"));
ALTER TABLE "Album" ADD CONSTRAINT "FK_AlbumArtistId" FOREIGN KEY ("ArtistId") REFERENCES "Artist" ON DELETE NO ACTION ON UPDATE NO ACTION;
ALTER TABLE "Employee" ADD FOREIGN KEY ("ReportsTo") REFERENCES "Employee";
ALTER TABLE "Track" ADD FOREIGN KEY ("AlbumId") REFERENCES "Album" ON UPDATE CASCADE ON DELETE SET NULL ("AlbumId");
ALTER TABLE "PlaylistTrack" ADD FOREIGN KEY ("TrackId") REFERENCES "Track" ON DELETE RESTRICT;
CREATE INDEX "IFK_AlbumArtistId" ON "Album" ("ArtistId");
INSERT INTO "Artist" SELECT g, 'Antônio ' || g || ' O''Neil' FROM generate_series(1, 20) g;
INSERT INTO "Album" SELECT g, E'Live\t\\' || g, 1 + g % 20 FROM generate_series(1, 50) g;
INSERT INTO "Employee" SELECT g, nullif(g / 2, 0), '2002-08-14' FROM generate_series(1, 8) g;
INSERT INTO "Track" ("AlbumId", "UnitPrice") SELECT nullif(g % 51, 0), 0.99 FROM generate_series(1, 200) g;
INSERT INTO "PlaylistTrack" SELECT g % 3, g FROM generate_series(1, 200) g;

-- probe: INSERT INTO "Track" ("AlbumId", "UnitPrice") VALUES (1, 1) RETURNING "TrackId"
-- probe: INSERT INTO "Employee" VALUES (9, 10)
