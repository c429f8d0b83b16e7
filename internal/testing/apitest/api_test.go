package apitest

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite testdata/released.txt")

const module = "github.com/tamsim/tamsim"

var public = []string{
	"", "/checksum", "/cmd/cli", "/copy", "/copy/scantest", "/heap", "/heap/page", "/slot",
	"/tam", "/tam/bufmgr", "/tam/lsm", "/tam/tamtest", "/tam/vfs", "/wal",
}

// api is what a program outside the module can reach.
type api struct {
	features   map[string]bool
	interfaces map[string]bool
	named      map[*types.TypeName]bool   // by a public package, itself or with an alias
	used       map[*types.TypeName]string // and a feature that uses each
}

func load(t *testing.T) *api {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	args := []string{"list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}"}
	for _, path := range public {
		args = append(args, module+path)
	}
	out, err := exec.Command("go", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })

	a := &api{features: map[string]bool{}, interfaces: map[string]bool{}, named: map[*types.TypeName]bool{}, used: map[*types.TypeName]string{}}
	for _, path := range public {
		pkg, err := packages.Import(module + path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				a.add(pkg.Name()+"."+name, object)
			}
		}
	}
	return a
}

func (a *api) add(name string, object types.Object) {
	if _, isType := object.(*types.TypeName); !isType {
		a.feature(name, object.Type())
		return
	}
	typ := types.Unalias(object.Type())
	if named, ok := typ.(*types.Named); ok {
		a.named[named.Obj()] = true
	}
	a.features[name] = true
	switch under := typ.Underlying().(type) {
	case *types.Struct:
		for field := range under.Fields() {
			if field.Exported() {
				a.feature(name+"."+field.Name(), field.Type())
			}
		}
	case *types.Interface:
		a.interfaces[name] = true
		// One more method would break whoever implements it.
		a.features[fmt.Sprintf("%s has %d methods", name, under.NumMethods())] = true
	case *types.Signature:
		a.feature(name, under)
	}
	if !types.IsInterface(typ) {
		typ = types.NewPointer(typ)
	}
	for method := range types.NewMethodSet(typ).Methods() {
		if method.Obj().Exported() {
			a.feature(name+"."+method.Obj().Name(), method.Type())
		}
	}
}

func (a *api) feature(name string, typ types.Type) { a.features[name+" "+a.spell(typ, name)] = true }

// spell writes a type without aliases or the names of parameters, which may
// change, and notes the named types in it.
func (a *api) spell(typ types.Type, user string) string {
	switch typ := types.Unalias(typ).(type) {
	case *types.Named:
		a.used[typ.Obj()] = user
		text := typ.Obj().Name()
		for argument := range typ.TypeArgs().Types() {
			text += "[" + a.spell(argument, user) + "]"
		}
		return text
	case *types.Pointer:
		return "*" + a.spell(typ.Elem(), user)
	case *types.Slice:
		return "[]" + a.spell(typ.Elem(), user)
	case *types.Map:
		return "map[" + a.spell(typ.Key(), user) + "]" + a.spell(typ.Elem(), user)
	case *types.Signature:
		return "func" + a.spell(typ.Params(), user) + a.spell(typ.Results(), user)
	case *types.Tuple:
		var parts []string
		for v := range typ.Variables() {
			parts = append(parts, a.spell(v.Type(), user))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	default:
		return typ.String()
	}
}

func TestReleasedNamesRemain(t *testing.T) {
	const path = "testdata/released.txt"
	a := load(t)
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(a.shown(t), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	released, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(released)) {
		if feature := strings.TrimSpace(line); !a.features[feature] {
			t.Errorf("released, and now gone or changed: %s", feature)
		}
	}
}

func TestEveryTypeInASignatureCanBeNamed(t *testing.T) {
	a := load(t)
	for typ, user := range a.used {
		// An unexported type is the private state behind a functional option.
		if typ.Pkg() != nil && strings.HasPrefix(typ.Pkg().Path(), module) && typ.Exported() && !a.named[typ] {
			t.Errorf("%s uses %s.%s, which no public package names", user, typ.Pkg().Path(), typ.Name())
		}
	}
}
