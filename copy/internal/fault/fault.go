// Package fault names the errors of COPY's input that a hint must tell apart,
// where they share one SQLSTATE.
//
// Each is the fixed part of PostgreSQL's message, and is wrapped with %w in the
// error that is raised, so that it can be recognised with errors.Is.
package fault

import (
	"errors"
	"fmt"
)

// The faults of format.
var (
	ErrOpenQuote    = errors.New("unterminated CSV quoted field")
	ErrStrayLF      = errors.New("newline found in data")
	ErrStrayCR      = errors.New("carriage return found in data")
	ErrEndMarker    = errors.New("end-of-copy marker")
	ErrExtraField   = errors.New("extra data after last expected column")
	ErrMissingField = errors.New("missing data for column")
	ErrHeaderFields = errors.New("wrong number of fields in header line")
	ErrSignature    = errors.New("COPY file signature not recognized")
)

// HeaderName is a name in the header that is not its column's. It is the number
// of the field, from 1.
type HeaderName int

func (field HeaderName) Error() string {
	return fmt.Sprintf("column name mismatch in header line field %d", int(field))
}
