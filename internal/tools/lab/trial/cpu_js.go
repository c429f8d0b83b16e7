package trial

import "time"

// processCPU is unknown in a browser, where the command runs only the explorer.
func processCPU() time.Duration { return 0 }
