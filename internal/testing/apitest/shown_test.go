package apitest

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeInMarkdown = regexp.MustCompile("(?s)```.*?```|`[^`]+`")
	linkIntoSource = regexp.MustCompile("\\[`[^`]*`]\\(\\.\\./\\.\\./") // from the guide
	exampleInTest  = regexp.MustCompile(`(?s)\nfunc Example.*?\n}\n`)
	exportedName   = regexp.MustCompile(`\b[A-Z]\w*`)
)

// shownNames returns the names in the code of the user's docs and in the examples.
// The guide's links and the architecture page are about the inside, and promise nothing.
func shownNames(t *testing.T) map[string]bool {
	root, names := os.DirFS("../../.."), map[string]bool{}
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		isDoc := strings.HasSuffix(path, ".md") && path != "CHANGELOG.md" && path != "docs/architecture.md"
		if err != nil || !isDoc && !strings.HasSuffix(path, ".go") {
			return err
		}
		content, err := fs.ReadFile(root, path)
		code := []string{string(content)}
		switch {
		case isDoc:
			code = codeInMarkdown.FindAllString(linkIntoSource.ReplaceAllString(code[0], ""), -1)
		case !strings.HasPrefix(path, "examples/"):
			code = exampleInTest.FindAllString(code[0], -1)
		}
		for _, name := range exportedName.FindAllString(strings.Join(code, " "), -1) {
			names[name] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

// shown returns the features whose own name is shown, and that of their type. Whoever
// implements an interface that is shown depends on all its methods.
func (a *api) shown(t *testing.T) []string {
	names := shownNames(t)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.features)), func(feature string) bool {
		path, _, _ := strings.Cut(feature, " ")
		parts := strings.Split(path, ".")
		return !names[parts[1]] || len(parts) == 3 && !names[parts[2]] && !a.interfaces[parts[0]+"."+parts[1]]
	})
}

func TestOnlyWhatIsShownIsHeld(t *testing.T) {
	held := strings.Join(load(t).shown(t), "\n")
	for feature, want := range map[string]bool{
		"tam.NewBatcher func": true, "tam.AM.Sync func": true, "slot.Slot.CopyHeap func": true,
		"slot.Slot.StoreProjected func": false, "copy.Reader.ConvertsByColumn func": false,
	} {
		if strings.Contains(held, feature) != want {
			t.Errorf("%s: held is %v", feature, !want)
		}
	}
}
