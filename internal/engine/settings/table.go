package settings

import (
	_ "embed"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/base/suggest"
	"github.com/tamsim/tamsim/internal/pg/pgtype/datetime"
	"github.com/tamsim/tamsim/internal/sql"
)

func defaults() Values {
	return Values{
		Query: Batching{Setting: "tamsim.insert_method"}, Copy: Batching{Setting: "tamsim.copy_method"},
		BatchRows: 1000, PartitionBuffers: 32, BulkState: "auto", UseFSM: "auto", MaxRowBytes: 64 * mB, Thresholds: pgcopy.DefaultThresholds(),
		DefaultAM: "heap", WorkMem: 4 * mB, MaintenanceWorkMem: 64 * mB, MinMessages: "notice",
		synchronousCommit: "on", CheckFunctionBodies: true, Zone: time.UTC,
		SharedBuffers: 128 * mB, Fsync: true, FullPageWrites: true, DataChecksums: true,
		WALLevel: Replica, WALSkipThreshold: 2 * mB, MaxWALSize: 1 * gB, WALKeepSize: 64 * mB, WALSegmentSize: 16 * mB,
		Schemas: []string{sql.Public}, other: map[string]string{"search_path": sql.Public},
	}
}

// table is every setting, by its name in lower case.
type table map[string]*parameter

func newTable(choices Choices) (table, error) {
	t := table{}
	for _, p := range slices.Concat(ours(choices), postgres(choices), atStart(), assumed()) {
		t[strings.ToLower(p.name)] = p
	}
	for _, def := range choices.Settings {
		if err := t.addCustom(def); err != nil {
			return nil, err
		}
	}
	return t, t.addDesigns(slices.Concat(builtInDesigns(), choices.Designs))
}

func ours(choices Choices) []*parameter {
	methods := []Method{Single, Multi, Auto}
	replaced := func(s pgcopy.Scanner) bool { return slices.Contains(choices.Scanners, s) }
	scanners := append(slices.DeleteFunc(pgcopy.Scanners(), replaced), choices.Scanners...)
	switches := []Switch{"auto", "on", "off"}
	return []*parameter{
		enum("tamsim.insert_method", func(v *Values) *Method { return &v.Query.Method }, methods).
			then(func(v *Values) { v.Copy.Method = v.Query.Method }),
		enum("tamsim.copy_method", func(v *Values) *Method { return &v.Copy.Method }, methods),
		enum("tamsim.batch_when", func(v *Values) *BatchWhen { return &v.BatchWhen }, []BatchWhen{Safe, Defaults, OnRead}),
		enum("tamsim.insert_buffer", func(v *Values) *string { return &v.Buffer }, choices.Buffers),
		number("tamsim.batch_rows", func(v *Values) *int { return &v.BatchRows }, count, 1, math.MaxInt32),
		number("tamsim.batch_bytes", func(v *Values) *int { return &v.Query.Bytes }, plainBytes, 0, math.MaxInt32).
			then(func(v *Values) { v.Copy.Bytes = v.Query.Bytes }),
		number("tamsim.copy_batch_bytes", func(v *Values) *int { return &v.Copy.Bytes }, plainBytes, 0, math.MaxInt32),
		either("tamsim.handoff", func(v *Values) *bool { return &v.ByBatch }, "row", "batch"),
		either("tamsim.index_insert", func(v *Values) *bool { return &v.ByLeaf }, "row", "leaf"),
		either("tamsim.key_check", func(v *Values) *bool { return &v.KeysInBatch }, "row", "batch"),
		either("tamsim.partition_flush", func(v *Values) *bool { return &v.FlushEach }, "shared", "each"),
		number("tamsim.partition_buffers", func(v *Values) *int { return &v.PartitionBuffers }, count, 1, math.MaxInt32),
		either("tamsim.page_fill", func(v *Values) *bool { return &v.FusedFill }, "plain", "fused"),
		boolean("tamsim.write_behind", func(v *Values) *bool { return &v.WriteBehind }),
		enum("tamsim.page_checksum", func(v *Values) *string { return &v.Checksum }, []string{"plain", "pg18", "auto"}),
		either("tamsim.pglz_search", func(v *Values) *bool { return &v.FastPglz }, "pg18", "fast"),
		enum("tamsim.copy_convert", func(v *Values) *pgcopy.Conversion { return &v.Convert }, pgcopy.Conversions()),
		number("tamsim.copy_workers", func(v *Values) *int { return &v.CopyWorkers }, countOrAuto, 0, 64),
		enum("tamsim.bulk_state", func(v *Values) *Switch { return &v.BulkState }, switches),
		number("tamsim.ring_size", func(v *Values) *int { return &v.RingSize }, memory(8*kB, "8kB"), 0, gB),
		enum("tamsim.use_fsm", func(v *Values) *Switch { return &v.UseFSM }, switches),
		enum("tamsim.copy_scanner", func(v *Values) *pgcopy.Scanner { return &v.Scanner }, scanners),
		number("tamsim.v3_min_skip", func(v *Values) *int { return &v.Thresholds.MinSkip }, count, 0, 16),
		number("tamsim.v3_max_pause", func(v *Values) *int { return &v.Thresholds.MaxPause }, count, 1, math.MaxInt32),
		number("tamsim.v42_sample_steps", func(v *Values) *int { return &v.Thresholds.SampleSteps }, count, 1, math.MaxInt32),
		number("tamsim.v42_special_percent", func(v *Values) *int { return &v.Thresholds.SpecialPercent }, count, 0, 100),
		enum("tamsim.copy_writer", func(v *Values) *pgcopy.WriterKind { return &v.Writer }, pgcopy.WriterKinds()),
		enum("tamsim.simd", func(v *Values) *simd.Level { return &v.SIMD }, simd.Supported()),
		number("tamsim.max_row_bytes", func(v *Values) *int { return &v.MaxRowBytes }, memory(1, "B"), 1, 512*mB),
	}
}

func postgres(choices Choices) []*parameter {
	const longest = math.MaxInt32 * time.Millisecond
	return []*parameter{
		enum("default_table_access_method", func(v *Values) *string { return &v.DefaultAM }, choices.AMs),
		number("work_mem", func(v *Values) *int { return &v.WorkMem }, memory(kB, "kB"), 64*kB, math.MaxInt32*kB),
		number("wal_skip_threshold", func(v *Values) *int64 { return &v.WALSkipThreshold }, memory(kB, "kB"), 0, math.MaxInt32*kB),
		number("maintenance_work_mem", func(v *Values) *int { return &v.MaintenanceWorkMem }, memory(kB, "kB"), 64*kB, math.MaxInt32*kB),
		number("lock_timeout", func(v *Values) *time.Duration { return &v.LockTimeout }, duration, 0, longest),
		number("statement_timeout", func(v *Values) *time.Duration { return &v.StatementTimeout }, duration, 0, longest),
		enum("client_min_messages", func(v *Values) *string { return &v.MinMessages },
			[]string{"debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "info", "notice", "warning", "error"}),
		// Each value allows a commit to be flushed before it is reported, as ours always is.
		enum("synchronous_commit", func(v *Values) *string { return &v.synchronousCommit },
			[]string{"local", "remote_write", "remote_apply", "on", "off"}),
		boolean("check_function_bodies", func(v *Values) *bool { return &v.CheckFunctionBodies }),
		remembered("application_name"),
		remembered("search_path").then(findSchemas),
		define("TimeZone", func(v *Values) **time.Location { return &v.Zone }, datetime.LoadZone, (*time.Location).String),
	}
}

// findSchemas passes over those in search_path that do not exist, as PostgreSQL does.
func findSchemas(v *Values) {
	v.Schemas = nil
	for entry := range strings.SplitSeq(v.other["search_path"], ",") {
		name, err := sql.ParseName(entry)
		if err == nil && name.Schema == "" && (name.Text == sql.Public || name.Text == sql.Temp) {
			v.Schemas = append(v.Schemas, name.Text)
		}
	}
}

func atStart() []*parameter {
	ps := []*parameter{
		number("shared_buffers", func(v *Values) *int64 { return &v.SharedBuffers }, memory(8*kB, "8kB"), 128*kB, tB),
		boolean("fsync", func(v *Values) *bool { return &v.Fsync }),
		enum("wal_level", func(v *Values) *WALLevel { return &v.WALLevel }, WALLevels),
		boolean("full_page_writes", func(v *Values) *bool { return &v.FullPageWrites }),
		boolean("data_checksums", func(v *Values) *bool { return &v.DataChecksums }),
		number("max_wal_size", func(v *Values) *int64 { return &v.MaxWALSize }, memory(mB, "MB"), 2*mB, tB),
		number("wal_keep_size", func(v *Values) *int64 { return &v.WALKeepSize }, memory(mB, "MB"), 0, tB),
		number("wal_segment_size", func(v *Values) *int { return &v.WALSegmentSize }, segmentBytes, mB, gB),
	}
	for _, p := range ps {
		p.fixed = true
	}
	return ps
}

//go:embed assumed.conf
var assumedFile string

// assumed returns the settings that are there only for drivers and dumps.
func assumed() (all []*parameter) {
	for _, line := range confLines(assumedFile) {
		if name, spellings, ok := strings.Cut(line, " = "); ok {
			all = append(all, constant(name, strings.Split(spellings, "|")))
		} else {
			all = append(all, remembered(name))
		}
	}
	return all
}

// confLines returns a file's lines, without comments and blanks.
func confLines(file string) (lines []string) {
	for line := range strings.Lines(file) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// postgresNames tells a setting that tamsim lacks from one that is misspelt.
//
//go:embed postgres_names.txt
var postgresNames string

func (t table) find(name string) (*parameter, error) {
	if p := t[name]; p != nil {
		return p, nil
	}
	// PostgreSQL accepts any name with a dot, for extensions. Under our own
	// prefix, an unknown one is a typing slip that would spoil an experiment.
	if strings.Contains(name, ".") && !strings.HasPrefix(name, "tamsim.") {
		return remembered(name), nil
	}
	if slices.Contains(strings.Fields(postgresNames), name) {
		return nil, pgerr.Unsupported("configuration parameter " + name).WithHint(showAllHint)
	}
	err := unrecognized(name)
	for _, word := range []string{"tamsim." + name, name} {
		if meant := suggest.Closest(word, slices.Collect(maps.Keys(t))); meant != "" {
			return nil, err.WithHint("Perhaps you meant %s.", meant)
		}
	}
	return nil, err
}

func (t table) set(v *Values, name, value string) error {
	p, err := t.find(name)
	if err != nil {
		return err
	}
	if err := p.set(v, value); err != nil || p.after == nil {
		return err
	}
	p.after(v)
	return nil
}

const showAllHint = "SHOW ALL lists the settings that tamsim has."

func unrecognized(name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, "unrecognized configuration parameter %q", name).WithHint(showAllHint)
}
