-- What a database holds, in an order in which it can be dropped: each object's kind,
-- its name, and whether it has rows. What initdb made has numbers below 16384, and
-- all else depends on its schema.
SELECT type, identity, EXISTS (SELECT FROM pg_class WHERE (tableoid, oid) = (classid, objid) AND relkind IN ('r', 'm'))
FROM (SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass
      UNION SELECT tableoid, oid FROM pg_namespace WHERE nspname !~ '^pg_') made,
    pg_identify_object(classid, objid, 0),
    array_position('{extension, table, materialized view, view, sequence, function, procedure, type, collation, schema}', type) turn
WHERE objid >= 16384 AND turn IS NOT NULL AND coalesce(schema, '') !~ '^pg_'
ORDER BY turn, objid
