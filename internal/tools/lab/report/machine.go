package report

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/tamsim/tamsim/internal/base/simd"
)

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
