package profile

// ours maps this module's packages, types and functions to their roles. A
// test checks that each still exists.
var ours = map[string]role{
	"wal": {stage: WAL},
}

// foreign does the same for the runtime and the libraries.
var foreign = map[string]role{
	"syscall":                       {IO, "(the kernel)"},
	"golang.org/x/sys":              {IO, "(the kernel)"},
	"hash/crc32":                    {postgres: "pg_comp_crc32c"},
	"runtime.memmove":               {postgres: "memcpy"},
	"runtime.memclrNoHeapPointers":  {postgres: "memset"},
	"runtime.mallocgc":              {postgres: "palloc"},
	"internal/sync.Mutex":           {postgres: "LWLockAcquire, LWLockRelease"},
	"sync.Mutex":                    {postgres: "LWLockAcquire, LWLockRelease"},
	"sync.RWMutex":                  {postgres: "LWLockAcquire, LWLockRelease"},
	"unicode/utf8":                  {postgres: "pg_utf8_verifystr"},
	"github.com/cockroachdb/pebble": {stage: Index},
}
