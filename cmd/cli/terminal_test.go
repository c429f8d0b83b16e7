package cli

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestScreenSpellsOutControlsEvenAcrossWrites(t *testing.T) {
	var shown strings.Builder
	_, err := io.Copy(&screen{raw: &shown}, iotest.OneByteReader(strings.NewReader("é日\t\x1b[2J\r\u009b\x9b\n")))
	if want := "é日\t" + `\x1B[2J\x0D\u009B\x9B` + "\n"; shown.String() != want || err != nil {
		t.Errorf("got %q and %v, want %q", &shown, err, want)
	}
}
