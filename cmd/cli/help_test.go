package cli

import (
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryVerbHasItsHelp(t *testing.T) {
	verbs := []*cobra.Command{new(app).root()}
	for len(verbs) > 0 {
		verb := verbs[0]
		verbs = append(verbs[1:], verb.Commands()...)
		if verb.Name() == "" || verb.Short == "" {
			t.Errorf("a verb at %q has the usage %q and the summary %q", verb.CommandPath(), verb.Use, verb.Short)
		}
	}
}
