package sql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

var sameTree = cmp.Options{cmpopts.IgnoreTypes(Pos(0))}

func n(text string) Name                  { return Name{Text: text} }
func lit(kind LiteralKind, s string) Expr { return &Literal{Kind: kind, Text: s} }
func textOption(name, value string) Option {
	return Option{Name: name, Kind: OptionString, Value: value}
}

var tableT = &Select{Targets: []Target{{Expr: &Star{}}}, From: &From{Table: n("t")}}

var statements = map[string]Statement{
	`CREATE UNLOGGED TABLE IF NOT EXISTS public."T" (a Double Precision DEFAULT -1 /**/ NOT NULL,
		b timestamp(3) with time zone, LIKE u INCLUDING ALL EXCLUDING INDEXES, CONSTRAINT k PRIMARY KEY (b, a)) USING lsm`: &CreateTable{
		TableHead: TableHead{NewRelation: NewRelation{Name: Name{Schema: Public, Text: "T"}, Unlogged: true, IfNotExists: true}, Using: "lsm"},
		Columns: []ColumnDef{
			{Name: n("a"), Type: TypeName{Name: "double precision"}, NotNull: true, Default: &StoredExpr{Expr: lit(Integer, "-1"), Text: "-1"}},
			{Name: n("b"), Type: TypeName{Name: "timestamp with time zone", Mods: []int{3}}},
			{Like: &Like{Table: n("u"), Defaults: true, Constraints: true, Identity: true}},
		},
		Constraints: []Constraint{{Kind: PrimaryKey, Name: "k", Columns: []Name{n("b"), n("a")}}},
	},
	"create temp table t (a bigserial unique check (true)) with (fillfactor = 70) on commit drop": &CreateTable{
		TableHead: TableHead{
			NewRelation: NewRelation{Name: n("t"), Temporary: true},
			Parameters:  []Option{textOption("fillfactor", "70")}, OnCommit: DropTable,
		},
		Columns: []ColumnDef{{Name: n("a"), Type: TypeName{Name: "bigint"}, NotNull: true, Serial: true}},
		Constraints: []Constraint{
			{Kind: Unique, Columns: []Name{n("a")}}, {Kind: Check, Check: &StoredExpr{Expr: lit(Boolean, "true"), Text: "true"}},
		},
	},
	"create unique index on only t using btree (a asc nulls last, b)": &CreateIndex{
		Table: Name{Text: "t", Only: true}, Unique: true, Using: "btree", Columns: []Name{n("a"), n("b")}},
	"alter sequence s no maxvalue increment by -2 owned by public.t.a": &AlterSequence{Name: n("s"), Options: SequenceOptions{
		Max: new(""), Increment: new("-2"), OwnedBy: &Owner{Table: Name{Schema: Public, Text: "t"}, Column: "a"}}},
	"alter table only t alter a drop default, owner to me": &Alter{
		Kind: Table, Name: Name{Text: "t", Only: true}, Actions: []Action{&SetDefault{Column: "a"}, &OwnerTo{}}},
	"vacuum full analyze t (a), u": &Vacuum{Verb: "VACUUM", Tables: []Name{n("t"), n("u")}},
	"create materialized view m (x) as table t with no data": &CreateTableAs{
		TableHead: TableHead{NewRelation: NewRelation{Name: n("m")}},
		MatView:   true, Columns: []Name{n("x")}, Query: tableT, QueryText: "table t", NoData: true},
	"refresh materialized view m with data":   &Refresh{Name: n("m")},
	"drop table if exists a, b cascade":       &Drop{Kind: Table, Names: []Name{n("a"), n("b")}, IfExists: true, Cascade: true},
	"truncate a, only b restart identity":     &Truncate{Names: []Name{n("a"), {Text: "b", Only: true}}, RestartIdentity: true},
	"alter table t set access method lsm":     &Alter{Kind: Table, Name: n("t"), Actions: []Action{&SetAccessMethod{"lsm"}}},
	"insert into t default values returning*": &Insert{Table: n("t"), Returning: tableT.Targets},
	"insert into t (select * from t)":         &Insert{Table: n("t"), Source: tableT},
	"insert into t (a) values (default), (1)": &Insert{Table: n("t"), Columns: []Name{n("a")},
		Source: &Select{Values: [][]Expr{{&Default{}}, {lit(Integer, "1")}}}},
	"copy t from stdin with csv delimiter as ';' force not null a, b": &Copy{Table: n("t"), From: true, Stdio: true, Options: []Option{
		textOption("format", "csv"), textOption("delimiter", ";"), {Name: "force_not_null", Kind: OptionList, List: []string{"a", "b"}}}},
	"copy (table t) to 'f' (header, null '', force_quote *, reject_limit -1)": &Copy{Query: tableT, File: "f", Options: []Option{
		{Name: "header"}, textOption("null", ""), {Name: "force_quote", Kind: OptionStar}, {Name: "reject_limit", Kind: OptionNumber, Value: "-1"}}},
	"start transaction isolation level read committed, read write": &Begin{"START TRANSACTION"},
	"end work":                              &Commit{},
	"abort":                                 &Rollback{},
	";;checkpoint;":                         &Checkpoint{},
	"set local Tamsim.Design to 'v25'":      &Set{Name: "tamsim.design", Value: "v25", Local: true},
	"set work_mem = default":                &Set{Name: "work_mem", Default: true},
	"show time zone":                        &Show{"timezone"},
	"reset all":                             &Reset{},
	"explain (analyze, timing off) table t": &Explain{Statement: tableT, Analyze: true, NoTiming: true},
}

func TestStatements(t *testing.T) {
	for text, want := range statements {
		got, err := Parse(text)
		if diff := cmp.Diff([]Statement{want}, got, sameTree); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
}

// TestSpellings checks precedence and the lexer: each pair must give one tree.
func TestSpellings(t *testing.T) {
	for text, plain := range map[string]string{
		"a or b and not c = d is null":   "a or (b and (not ((c = d) is null)))",
		"a || b + c * -d::int < e":       "(a || (b + (c * (-(d::int))))) < e",
		"a - b - c":                      "(a - b) - c",
		"a between b + 1 and c and d":    "(a between (b + 1) and c) and d",
		"a*-1!=2--x\n":                   "(a * (-1)) <> 2",
		"0x1F + 1_000 + 0b11 + 0o17":     "31 + 1000 + 3 + 15",
		`E'\x41\101\u00e9\n\'\q'`:        "'AAé\n''q'",
		`E'\ud83d\ude00'`:                "'😀'",
		"$a$it's $$ $a$ /* a /* b */ */": "'it''s $$ '",
		"'a' -- c\n 'b'":                 "'ab'",
		"date '2026-01-01'":              "cast('2026-01-01' as date)",
		"pg_catalog.md5(public.T.É)":     `md5("t"."É")`,
		strings.Repeat("é", 40):          strings.Repeat("é", 31),
	} {
		got, err := ParseExpr(text)
		want, plainErr := ParseExpr(plain)
		if diff := cmp.Diff(want, got, sameTree); err != nil || plainErr != nil || diff != "" {
			t.Errorf("%s: %v, %v\n%s", text, err, plainErr, diff)
		}
	}
}

var refusals = map[string]string{
	"selec 1":                        `42601: syntax error at or near "selec" @1`,
	"select 'é' +":                   `42601: syntax error at end of input @13`,
	"select 1 < 2 < 3":               `42601: syntax error at or near "<" @14`,
	"select 'a":                      `42601: unterminated quoted string at or near "'a" @8`,
	`select ""`:                      `42601: zero-length delimited identifier at or near """" @8`,
	"select 12ab":                    `42601: trailing junk after numeric literal at or near "12ab" @8`,
	"select '\xe9ab'":                `22021: invalid byte sequence for encoding "UTF8": 0xe9 0x61 0x62 @0`,
	`select E'\0'`:                   `22021: invalid byte sequence for encoding "UTF8": 0x00 @0`,
	"create table t (a int default)": `42601: syntax error at or near ")" @30`,
	"select * from t order by a":     `0A000: ORDER BY is not supported @17`,
	"select * from t, u":             `0A000: a join is not supported @16`,
	"update t set a = 1":             `0A000: UPDATE is not supported @1`,
	"create index on t (a desc)":     `0A000: a descending index is not supported @22`,
	"create table t (a int references u match partial)": `0A000: MATCH PARTIAL not yet implemented @36`,
}

func TestRefusals(t *testing.T) {
	for text, want := range refusals {
		_, err := Parse(text)
		if got := fmt.Sprintf("%v @%d", err, pgerr.From(err).Position); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	nest := func(before, after string, n int) string {
		return "select " + strings.Repeat(before, n) + "x" + strings.Repeat(after, n)
	}
	for _, c := range [][2]string{{"(", ")"}, {"", "+1"}, {"not ", ""}, {"", "::int"}, {"f(", ")"}, {"* from (select ", ")"}} {
		if _, err := Parse(nest(c[0], c[1], MaxDepth-2)); err != nil {
			t.Errorf("%q below the limit: %v", c, err)
		}
		if _, err := Parse(nest(c[0], c[1], 100*MaxDepth)); pgerr.From(err).Code != pgerr.StatementTooComplex {
			t.Errorf("%q past the limit: %v", c, err)
		}
	}
	if _, err := Parse(nest("", " or x", 10*MaxDepth)); err != nil {
		t.Errorf("a run of ORs is one level, but got %v", err)
	}
	if _, err := Parse(strings.Repeat("select * from f(1 + 1);", 2*MaxDepth)); err != nil {
		t.Errorf("statements do not add to one another's levels, but got %v", err)
	}
	if _, err := Parse(strings.Repeat(" ", MaxStatementBytes+1)); pgerr.From(err).Code != pgerr.ProgramLimitExceeded {
		t.Errorf("past the size limit: %v", err)
	}
}

func TestSplitter(t *testing.T) {
	want := []string{
		`select ';', ";", 1-2/3;`, `select E'\';''\';', '\';`, "select $a$ $$; $a$, a$$;",
		"select (;) /* ; /* ; */ ; **/ -- ;\n;", ";",
	}
	script := "-- a; b\n" + strings.Join(want, " /* ; */\n") + " select 'open;"
	for size := 1; size <= len(script); size++ {
		var s Splitter
		var got []string
		for i := 0; i < len(script); i += size {
			s.Write(script[i:min(i+size, len(script))])
			for text, ok := s.Next(); ok; text, ok = s.Next() {
				got = append(got, text)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || !s.Pending() || s.Rest() != "select 'open;" || s.Pending() {
			t.Fatalf("in writes of %d bytes:\n%s", size, diff)
		}
	}
}

// FuzzParse demands a tree or a proper error, that the splitter cuts where the
// parser does, and that quoting keeps any text as it is.
func FuzzParse(f *testing.F) {
	for text := range statements {
		f.Add(text)
	}
	for text := range refusals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		whole, err := Parse(text)
		if err != nil && pgerr.From(err).Code == pgerr.InternalError {
			t.Fatal(err)
		}
		// Like psql, the splitter does not follow an E'string' onto a second line.
		if err == nil && !strings.Contains(text, `\`) {
			if diff := cmp.Diff(whole, parseInPieces(t, text), sameTree); diff != "" {
				t.Error(diff)
			}
		}
		if e, err := ParseExpr(QuoteLiteral(text)); err == nil && e.(*Literal).Text != text {
			t.Errorf("QuoteLiteral gave back %q", e.(*Literal).Text)
		}
		if e, err := ParseExpr(QuoteIdent(text)); err == nil && e.(*ColumnRef).Column != TruncateName(text) {
			t.Errorf("QuoteIdent gave back %q", e.(*ColumnRef).Column)
		}
	})
}

func parseInPieces(t *testing.T, script string) (all []Statement) {
	var s Splitter
	s.Write(script)
	for more := true; more; {
		var text string
		if text, more = s.Next(); !more {
			text = s.Rest()
		}
		piece, err := Parse(text)
		if err != nil || len(piece) > 1 {
			t.Fatalf("piece %q: %d statements, %v", text, len(piece), err)
		}
		all = append(all, piece...)
	}
	return all
}
