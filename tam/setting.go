package tam

// Setting declares a setting of your own, which users can SET, SHOW and sweep.
type Setting struct {
	// Name has a prefix of yours and a dot, as in "mine.threshold".
	Name    string
	Default string
	// Choices are the values that it may have. Without any, it is an integer
	// from Min to Max.
	Choices  []string
	Min, Max int
	// AtStart fixes it when the database is opened, as shared_buffers is.
	AtStart bool
}

// Settings are the values that a statement runs under.
type Settings interface {
	// Text returns a setting as SHOW would, or "" if there is none of that name.
	Text(name string) string
	// Int returns a [Setting] that is an integer.
	Int(name string) int
}
