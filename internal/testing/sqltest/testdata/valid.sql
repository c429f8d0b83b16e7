select pg_catalog.date '2024-03-25'
select pg_catalog.timestamp '2024-03-25'
select pg_catalog.numeric(5,2) '1.5'
select pg_catalog.varchar(2) 'abc'
select bpchar(2) 'abc'
select timestamptz(0) '2024-03-25'
select "date" '2024-03-25'
select "numeric"(5,2) '1'
select N'bolt', n'x'
select nchar 'a', national character 'b', nchar varying(3) 'c', national char varying 'd'
select U&'a', U&"a" from t
select B'01', X'1f'
select 1::pg_catalog.int4, 1::pg_catalog."int4"
select '1'::"char"
select 1::pg_catalog.char
select null::t
select null::public.t
select null::_int4
select null::pg_class
select null::information_schema.sql_identifier
select null::unknown
select 'a'::cstring
select null::void
select null::record
select null::int array
select null::int array[3]
select '1'::interval(3)
select interval(3) '1 s'
select '1'::interval day to second
select '1'::numeric('5')
select '1'::numeric(5,-1)
select '1'::numeric((5))
select 1::float(24), 1::dec(3), 1::double precision
select time '10:00', time with time zone '10:00'
select bit '1', bit varying '1', bit(2) '10'
select t from t
select (t).a from t
select (t.*)::text from t
select count(t.*) from t
select count(t) from t
select t.count from t
select t.row_to_json from t
select a(t) from t
select public.t.a from t
select postgres.public.t.a from t
select * from postgres.public.t
select public.t.* from t
select t.* as x from t
select g.g from generate_series(1,2) g
select g.* from generate_series(1,2) g
select * from generate_series(1,2) as g(x)
select * from pg_catalog.generate_series(1,2)
select * from postgres.pg_catalog.generate_series(1,2)
select * from json_to_record('{}') as x(a int)
select * from json_to_record('{}') as (a int)
select * from current_date
select * from current_user
select * from current_schema
select * from current_schema()
select * from cast(1 as int)
select * from coalesce(1,2)
select * from localtimestamp x
select * from only (t)
select * from only t
select * from t *
select * from (t join t u using (a))
select * from ((select 1) a cross join (select 2) b)
select * from ((select 1) limit 1) x
select * from (((select 1))) x
select * from ((select 1) union (select 2)) x
select * from t tablesample system (1)
select * from xmltable('/a' passing '<a/>' columns a int)
select * from json_table('[]', '$' columns (a int))
select * from pg_tables
select * from pg_catalog.pg_tables
select * from pg_stat_wal
select * from information_schema.tables
table pg_type
copy pg_class to stdout
select pg_relation_size('pg_class')
select pg_relation_size(1259)
select pg_relation_size('t'::regclass::oid)
select pg_relation_size('t_pkey')
select 't'::regclass
select 't_pkey'::regclass
select pg_relation_size('public.t')
select pg_relation_size('postgres.public.t')
select xmin, tableoid from t
select a from t for update
select a from t limit 1 for share
select a from t offset 1 rows fetch first 1 row only
(select 1) order by 1
(select 1 limit 1) offset 1
values (1) order by 1
select all
select from t
select distinct on (a) a from t
select 1 a, 2 "b", 3 as select
select 1 and, 2 or
select 1 is, 2 not
select 1 in, 2 like
select 1 between
select 1 collate
select 1 at
select 1 operator
select 1 ilike, 2 similar
select 1 escape
select 1 null, 2 true, 3 case, 4 all, 5 table
select a not from t
select 'a' collate "C"
select collation for ('a')
select 1 operator(pg_catalog.+) 2
select operator(pg_catalog.-) 2
select 2 ^ 2, |/ 4, @ 1, ~1, 1 << 2, 1 # 2, 1 & 2
select 'a' like 'b', 'a' ~ 'b'
select 'a' not ilike 'b'
select 'a' not similar to 'b'
select 'a' like any (array['b'])
select 1 = any('{1}')
select 1 in (select 1)
select 1 in ((select 1))
select 1 in (values (1))
select (1,2) = (1,2)
select row(1), row()
select exists (select 1)
select array(select 1), array[1]
select (now(), now()) overlaps (now(), now())
select 1 is null is null
select 1 isnull notnull
select 1 < 2 is true
select 1 between 0 and 2 = true
select true between 1 is distinct from 2 and true
select true between 1 < 2 and true
select 1 in (1) in (true)
select 1 in (1) between true and true
select true = not false
select 1 + case when true then 1 end
select not not true
select - - 1, + - 1
select 'a' is normalized
select '1' is not json
select now() at time zone 'utc'
select now() at local
select extract(year from now())
select position('a' in 'b')
select trim(both from 'a')
select overlay('a' placing 'b' from 1)
select substring('abc' from 1)
select substring('abc' for 1)
select substring('abc' similar 'a' escape '#')
select substring('abc', 'a', '#')
select substring('abc', 1, 2)
select pg_catalog.substring('abc', 1, 2)
select "substring"('abc', 1)
select treat(1 as int)
select normalize('a')
select json('1'), json_object(), json_array(), json_scalar(1)
select xmlelement(name a)
select current_timestamp(0), localtime
select current_schema, current_schema()
select user
select int4(1.5), float8(1), text(1), date('2024-01-01'), bool(1)
select "numeric"(1)
select "varchar"(1)
select "timestamp"(current_date)
select jsonb('1')
select uuid('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11')
select inet('1.2.3.4')
select regclass('t')
select count(all a), sum(distinct a) from t
select count(*) filter (where true)
select sum(a order by a) from t
select rank() over ()
select mode() within group (order by 1)
select make_date(year => 1, month => 1, day => 1)
select random(min => 1, max => 2)
select concat(variadic array['a'])
select pg_catalog.count(*)
select postgres.pg_catalog.abs(1)
select information_schema._pg_char_max_length(1, 1)
select set_config('work_mem', '1MB', false) x
select current_setting('work_mem')
select generate_series(1, 2) from t
select generate_series(1.0, 2)
select * from generate_series(now(), now(), '1 day')
select * from generate_series('2024-01-01'::date, '2024-01-02', '1 day')
select * from generate_series(1::int2, 2::int2, 1)
select 1. , .5, 1.e2, 1_0.0_1, 1e1_0
select $a$x$a$, E'\''
select ('{1}'::int[])[1]
select '{"a":1}'::json -> 'a'
select 1 where current_date < 'infinity'
insert into t values (1) returning old.a, new.a
insert into t values (1) returning old.*
insert into t values (1) returning new.*
insert into t values (1) returning new
insert into t values (1) returning old
insert into t values (1) returning old.ctid, new.ctid
insert into t as new values (1) returning new.a, old.a
insert into t values (1) returning with (old as o) o.a
insert into t values (1) returning t.*, public.t.a
insert into t values (1) returning tableoid
insert into t overriding system value values (1)
insert into t (a) overriding user value values (1)
insert into t (a) (values (1))
insert into t ((select 1))
insert into t (a) with x as (select 1) table x
with x as (select 1) insert into t table x
insert into t select from t
insert into t table t
insert into t values (1) on conflict do nothing
insert into t values (1) limit 1
insert into t (a) select 1 union select 2
insert into t select a from t order by 1
insert into t values (generate_series(1,2))
copy (insert into t values (1) returning a) to stdout
copy (delete from t returning a) to stdout
copy (with x as (select 1) table x) to stdout
copy ((select 1)) to stdout
explain (analyze false, verbose, costs off) select 1
explain (format json) select 1
explain (format text) select 1
explain analyze verbose select 1
explain (select 1)
explain ((select 1))
explain (values (1))
explain update t set a = 1
explain (costs 'off') select 1
set session characteristics as transaction read only
set local role none
set role = none
set role to default
set session session authorization default
set session authorization default
set local session authorization default
reset role
reset session authorization
reset time zone
set names
set names default
set names 'utf8'
set time zone default
set time zone local
set time zone 0
set time zone -7
set time zone 'Europe/Paris'
set timezone = utc
set timezone = 'UTC0'
set datestyle = iso, mdy
set datestyle = 'ISO, DMY'
set intervalstyle = postgres
set temp_tablespaces = '', ''
set local_preload_libraries = a, b
set local.x = 1
set session.x = 1
set names.x = 1
set transaction.x = 1
set x.y to a
set work_mem = 0x400
set work_mem = '1.5MB'
set statement_timeout = '100us'
set lock_timeout = '1 s'
set client_min_messages = debug
set client_min_messages = info
set synchronous_commit = off
set synchronous_commit = local
set synchronous_commit = remote_apply
set standard_conforming_strings = yes
set extra_float_digits = 0
set enable_seqscan = off
show role
show session authorization
show is_superuser
show lc_messages
show max_identifier_length
show transaction_read_only
show all
listen a
lock t
comment on table t is 'a'
do 'begin end'
declare c cursor for select 1
merge into t using t u on true when matched then do nothing
select sind(90)
select * from pg_class
select oid from pg_class
select reltuples from pg_class
select relname from pg_class where oid = 1259
create table u (x t)
create table u (x _int4)
create table u (x pg_catalog.int4 default pg_catalog.int4 '1', y text default N'a')
create table u (x bool default 1 is distinct from 2)
create table u (like pg_am)
insert into pg_description select * from pg_description where false
create table u (a int not null no inherit)
create table u (a int check (a > 0) enforced)
create table u (a int) with (oids = false)
alter table all in tablespace pg_default set tablespace pg_default
set work_mem = '0x400'
create function f() returns t language sql as 'table t'
create function f(t) returns int language sql as 'select 1'
create function f() returns setof int language sql as 'select 1'
create function f() returns int language sql as 'select 1; select 2'
create function f() returns int language sql return 1
create function f() returns int language sql strict as 'select 1'
create function f() returns int language plpgsql as 'begin return 1; end'
create function f() returns trigger language plpgsql as 'declare x int; begin return new; end'
create function f() returns trigger language plpgsql as 'begin if true then return new; end if; end'
create function f() returns trigger language plpgsql as 'begin update t set a = 1; return new; end'
create function f() returns trigger language plpgsql as 'begin return old; end'
create function f() returns trigger language plpgsql as 'begin return new; end'; create trigger g after insert on t execute function f()
create function f() returns trigger language plpgsql as 'begin return new; end'; create trigger g after insert or update on t for each row execute function f()
create function f() returns trigger language plpgsql as 'begin return new; end'; create trigger g after insert on t for each row when (true) execute function f()
