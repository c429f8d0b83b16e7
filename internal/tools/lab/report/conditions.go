package report

import (
	"cmp"
	"debug/buildinfo"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/tamsim/tamsim/internal/base/simd"
)

// Build says which source a program was built from. Go records the commit in
// `go build` and `go install`, but not in `go run`.
type Build struct {
	Path     string `json:"path,omitempty"` // of a program other than this one
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Modified bool   `json:"modified"` // the checkout had changes that were not committed
}

// ThisBuild describes the running program.
func ThisBuild() Build {
	info, _ := debug.ReadBuildInfo() // every build of a module has it
	return describeBuild("", cmp.Or(info, new(debug.BuildInfo)))
}

// ReadBuild describes the Go program at path.
func ReadBuild(path string) (Build, error) {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return Build{}, err
	}
	return describeBuild(path, info), nil
}

func describeBuild(path string, info *debug.BuildInfo) Build {
	b := Build{Path: path, Version: info.Main.Version}
	for _, s := range info.Settings {
		switch s.Key {
		case "vcs.revision":
			b.Commit = s.Value
		case "vcs.modified":
			b.Modified = s.Value == "true"
		}
	}
	return b
}

func (b Build) String() string {
	switch {
	case b.Commit == "":
		return b.Version + ", commit not recorded"
	case b.Modified:
		return fmt.Sprintf("%s, commit %.12s, modified", b.Version, b.Commit)
	}
	return fmt.Sprintf("%s, commit %.12s, unmodified", b.Version, b.Commit)
}

// Machine is what a time means nothing without.
type Machine struct {
	CPU        string `json:"cpu"`
	Cores      int    `json:"cores"`
	SIMD       string `json:"simd"`
	OS         string `json:"os"`
	Arch       string `json:"arch"`
	Go         string `json:"go"`
	FileSystem string `json:"file_system"`
}

// ThisMachine describes the machine, and the file system that holds dir.
func ThisMachine(dir string) Machine {
	return Machine{
		CPU:        cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), "unknown CPU"),
		Cores:      runtime.GOMAXPROCS(0),
		SIMD:       simd.Auto.Resolve().String(),
		OS:         runtime.GOOS,
		Arch:       runtime.GOARCH,
		Go:         runtime.Version(),
		FileSystem: cmp.Or(fileSystem(dir), "an unknown file system"),
	}
}
