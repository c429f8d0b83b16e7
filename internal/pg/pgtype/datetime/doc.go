// Package datetime is PostgreSQL's date, timestamp and timestamptz, for a
// session with DateStyle "ISO, MDY". What else a session adds comes as one
// [time.Time], called now: the moment that the word 'now' means, in the session's
// time zone. The zero Time stands for the system's clock, in UTC.
//
// A date is stored as days, and a timestamp as microseconds, since the start of
// 2000 in the Gregorian calendar. The least and greatest integers stand for
// -infinity and infinity, so values compare as integers.
//
// Output has one form, but input has hundreds, and no grammar. The text is cut
// into fields by their shape alone:
//
//	Thu, 07-Mar-24  8:09  PM    +01
//	word date       clock word  offset
//
// Each field then supplies some parts of a moment: year, month, day, time,
// zone. What a bare number means depends on which parts are still missing. The
// invariant is that no part is supplied twice, and that the date ends up whole.
// The ISO form, which is nearly all real input, takes a fast path around this.
//
// PostgreSQL's counterparts are datetime.c, date.c and timestamp.c.
package datetime
