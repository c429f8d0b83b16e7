package modify

import (
	"cmp"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/settings"
)

// When rows may wait: tamsim.batch_when.
//
// A row in a buffer is in no table, so whatever looks at the table misses it. The
// rules safe and defaults decide beforehand, and give up batching for a hazard:
// anything that could look. The rule on_read waits until something does look, and
// flushes first.

// The hazards.
const (
	WhyVolatile      = "a volatile default could look at rows not yet flushed"
	WhyVolatileWhere = "a volatile WHERE could look at rows not yet flushed"
	whyReturning     = "RETURNING needs each row stored before it is sent"
	whyReadsSize     = "the query reads a table's size, which rows not yet flushed would leave out"
	whyBefore        = "a BEFORE trigger could look at rows not yet flushed"
	whyFunction      = "a volatile function could look at rows not yet flushed"
)

// verdict is what the rule has made of a statement's hazards.
type verdict struct {
	gaveUp  bool   // the rule is why rows go singly
	despite string // the first hazard that it let pass
	inTurn  bool   // each row must be handed over before the next one is looked at
	fault   error  // that a flush on read has met
}

// HazardIf applies the rule to a hazard, if the condition holds.
func (p *Path) HazardIf(condition bool, why string) {
	switch rule := p.settings.BatchWhen; {
	case !condition || p.single != "":
	case rule == settings.OnRead, rule == settings.Defaults && why == whyFunction:
		p.despite = cmp.Or(p.despite, why)
	default:
		p.single, p.gaveUp = why, true
	}
}

// Evaluates applies the rule to what a query or a condition uses. COPY has no such
// rule, which is how its batches can show in a CHECK.
func (p *Path) Evaluates(uses query.Uses) {
	p.inTurn = p.inTurn || uses.Function || uses.Size
	if !p.IsCopy || p.settings.BatchWhen == settings.OnRead {
		p.HazardIf(uses.Size, whyReadsSize)
		p.HazardIf(uses.VolatileFunction, whyFunction)
	}
}

// standsInForSingle reports whether rows wait where the server stores them singly, and
// that must not show. The first fault is then the one that single inserts meet first.
func (p *Path) standsInForSingle() bool {
	return p.settings.BatchWhen == settings.OnRead && (!p.IsCopy || p.despite != "")
}

// Freezes reports whether every snapshot sees a row as soon as it is stored.
func (p *Path) Freezes() bool { return p.options.Frozen }

// BeforeRead is called just before something reads or writes the table of an open
// target. A fault in the flush is that of an earlier row, and not the reader's, so
// it is kept for the statement to end with.
func (p *Path) BeforeRead(st Statement, table string, to Target) error {
	if p.single != "" || p.fault != nil {
		return p.fault
	}
	flushes := p.settings.BatchWhen == settings.OnRead
	event.Report(st.Observer, event.TargetRead{Table: table, Flushes: flushes})
	if flushes {
		p.despite = cmp.Or(p.despite, whyFunction)
		p.fault = st.flushFor(&st.Counters.FlushesOnRead, to.Flush)
	}
	return p.fault
}

// flushFor counts under their true cause the flushes that the access method takes for requests.
func (st Statement) flushFor(cause *int64, flush func() error) error {
	requested := st.Counters.FlushesOnRequest
	err := flush()
	*cause += st.Counters.FlushesOnRequest - requested
	st.Counters.FlushesOnRequest = requested
	return err
}
