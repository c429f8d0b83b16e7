package sql

import "github.com/tamsim/tamsim/internal/base/pgerr"

// someSequenceOptions is sequenceOptions where at least one must come.
func (p *parser) someSequenceOptions() SequenceOptions {
	o := p.sequenceOptions()
	p.require(o != (SequenceOptions{}))
	return o
}

func (p *parser) sequenceOptions() SequenceOptions {
	var o SequenceOptions
	for {
		p.refuse(features{"logged": "", "unlogged": ""})
		switch pos := p.pos(); {
		case p.accept("as"):
			setOnce(&o.Type, pos, p.typeName())
		case p.accept("increment"):
			p.accept("by")
			setOnce(&o.Increment, pos, p.signedNumber())
		case p.accept("minvalue"):
			setOnce(&o.Min, pos, p.signedNumber())
		case p.accept("no", "minvalue"):
			setOnce(&o.Min, pos, "")
		case p.accept("maxvalue"):
			setOnce(&o.Max, pos, p.signedNumber())
		case p.accept("no", "maxvalue"):
			setOnce(&o.Max, pos, "")
		case p.accept("start"):
			p.accept("with")
			setOnce(&o.Start, pos, p.signedNumber())
		case p.accept("restart"):
			at := ""
			if p.accept("with") || p.seesNumber() {
				at = p.signedNumber()
			}
			setOnce(&o.Restart, pos, at)
		case p.accept("cache"):
			setOnce(&o.Cache, pos, p.signedNumber())
		case p.accept("cycle"):
			setOnce(&o.Cycle, pos, true)
		case p.phrase("no", "cycle"):
			setOnce(&o.Cycle, pos, false)
		case p.phrase("owned", "by"):
			setOnce(&o.OwnedBy, pos, p.owner())
		case p.phrase("sequence", "name"):
			setOnce(&o.Name, pos, p.tableName())
		default:
			return o
		}
	}
}

func setOnce[T any](option **T, pos Pos, value T) {
	failIf(*option != nil, pos, pgerr.SyntaxError, "conflicting or redundant options")
	*option = &value
}

func (p *parser) owner() Owner {
	if p.peek(1).is(".") {
		table, column := p.columnOfTable()
		return Owner{table.Unplaced(), column}
	}
	if p.name().Text != "none" {
		failAt(0, pgerr.New(pgerr.SyntaxError, "invalid OWNED BY option").
			WithHint("Specify OWNED BY table.column or OWNED BY NONE."))
	}
	return Owner{}
}
