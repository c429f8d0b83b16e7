package cli

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestExportIsCutIntoSegments(t *testing.T) {
	w := &segmentWriter{path: filepath.Join(t.TempDir(), "t"), limit: 4}
	err := w.next()
	for _, piece := range []string{"ab", "cdefghi", "jkl"} {
		if err == nil {
			_, err = io.WriteString(w, piece)
		}
	}
	if err := w.finish(err); err != nil {
		t.Fatal(err)
	}
	for suffix, want := range map[string]string{"": "abcd", ".1": "efgh", ".2": "ijkl", ".3": ""} {
		if got, err := os.ReadFile(w.path + suffix); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("t%s holds %q (%v), want %q", suffix, got, err, want)
		}
	}
}
