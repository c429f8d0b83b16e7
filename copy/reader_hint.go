package copy

import "github.com/tamsim/tamsim/internal/pgerr"

// addHint names the real cause of e, where PostgreSQL's message hides it.
func (r *Reader) addHint(*pgerr.Error, place) {}

// warnOfBOM is called once, when the first row of text or CSV has been converted.
func (r *Reader) warnOfBOM() {}
