package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

// withInput calls use with the file at path or, if that is "-", with stdin.
func withInput(path string, stdin io.Reader, use func(io.Reader) error) error {
	if path == "-" {
		return use(stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	return use(file)
}

// withOutput calls use with a new file at path.
func withOutput(path string, use func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(use(file), file.Close())
}

// rereadable returns the rest of r if that is a file which can be read again, and
// whose reads wait for nobody. Otherwise it returns nil.
func rereadable(r io.Reader) *io.SectionReader {
	file, ok := r.(*os.File)
	if !ok {
		return nil
	}
	start, seekErr := file.Seek(0, io.SeekCurrent) // standard input need not be at its start
	if info, err := file.Stat(); err == nil && seekErr == nil && info.Mode().IsRegular() && info.Size() > start {
		return io.NewSectionReader(file, start, info.Size()-start)
	}
	return nil
}

// cancelable returns a reader that does not outwait ctx.
func cancelable(ctx context.Context, r io.Reader) io.Reader {
	if rereadable(r) != nil {
		return r
	}
	return newWaitingReader(ctx, r)
}

// waitingReader reads a pipe or a terminal, where the system offers no portable
// way to call a read off. So another goroutine fills a buffer, and what comes too
// late goes to the next Read.
type waitingReader struct {
	ctx     context.Context // may be replaced between reads
	src     *bufio.Reader
	filling chan error // not nil while the goroutine has src
}

func newWaitingReader(ctx context.Context, r io.Reader) *waitingReader {
	return &waitingReader{ctx: ctx, src: bufio.NewReaderSize(r, 256<<10)}
}

func (r *waitingReader) Read(p []byte) (int, error) {
	if r.filling == nil {
		if r.src.Buffered() > 0 {
			return r.src.Read(p)
		}
		r.filling = make(chan error, 1)
		go func(filled chan<- error) {
			_, err := r.src.Peek(1)
			filled <- err
		}(r.filling)
	}
	select {
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	case err := <-r.filling:
		r.filling = nil
		if err != nil {
			return 0, err
		}
		return r.src.Read(p)
	}
}

// progress is a load's input. It stops when its context does, and shows how far
// it has been read.
type progress struct {
	ctx  context.Context
	src  io.Reader
	file *io.SectionReader // src, if it can be read again
	read int64
	show func(line string)
	last time.Time
}

func newProgress(ctx context.Context, src io.Reader, stderr io.Writer) *progress {
	p := &progress{ctx: ctx, file: rereadable(src), show: statusLine(stderr), last: time.Now()}
	if p.file != nil {
		p.src = p.file
	} else {
		p.src = newWaitingReader(ctx, src)
	}
	return p
}

// Seek may be called only if there is a file.
func (p *progress) Seek(offset int64, whence int) (_ int64, err error) {
	p.read, err = p.file.Seek(offset, whence)
	return p.read, err
}

func (p *progress) Read(b []byte) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := p.src.Read(b)
	p.read += int64(n)
	if time.Since(p.last) > 500*time.Millisecond {
		line := fmt.Sprintf("Read %d MB", p.read>>20)
		if p.file != nil {
			line += fmt.Sprintf(" of %d (%d%%)", p.file.Size()>>20, 100*p.read/p.file.Size())
		}
		p.show(line)
		p.last = time.Now()
	}
	return n, err
}

// profiles names the files that they go to. One without a name is not taken.
type profiles struct{ cpu, memory string }

// take calls work, and profiles it.
func (p profiles) take(work func() error) error {
	switch {
	case p.memory != "":
		return withOutput(p.memory, func(w io.Writer) error {
			runtime.MemProfileRate = 4096 // a load allocates too little for the usual rate to see
			err := profiles{cpu: p.cpu}.take(work)
			runtime.GC() // the profile is as of the last collection
			return errors.Join(err, pprof.Lookup("allocs").WriteTo(w, 0))
		})
	case p.cpu != "":
		return withOutput(p.cpu, func(w io.Writer) error {
			if err := pprof.StartCPUProfile(w); err != nil {
				return err
			}
			defer pprof.StopCPUProfile()
			return work()
		})
	}
	return work()
}
