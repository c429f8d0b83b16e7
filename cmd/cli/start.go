//go:build !js

package cli

import "os"

// start runs the command line, and returns its exit status.
func (a *app) start() int {
	delayFirstCollection()
	a.stdin, a.stdout, a.stderr = os.Stdin, os.Stdout, &screen{raw: os.Stderr}
	if isTerminal(os.Stdout) { // data that is piped stays as it is
		a.stdout = &screen{raw: os.Stdout}
	}
	return a.run(a.interrupts.watch(), os.Args[1:])
}
