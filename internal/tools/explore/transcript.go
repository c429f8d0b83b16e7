package explore

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/psql"
)

// split returns the statements that a session would find in a text, each with its
// semicolon, and whether one of them reads COPY's data. A text that does not parse
// fails as a whole, and so is one statement.
func split(text string) (statements []string, readsData bool) {
	nodes, err := sql.Parse(text)
	if err != nil {
		return []string{text}, false
	}
	for _, node := range nodes {
		c, isCopy := node.(*sql.Copy)
		readsData = readsData || isCopy && c.From && c.Stdio
	}
	var splitter sql.Splitter
	splitter.Write(text + "\n;")
	for statement, ok := splitter.Next(); ok; statement, ok = splitter.Next() {
		if !strings.Contains(statement, "--") {
			statement = strings.TrimSpace(strings.TrimSuffix(statement, ";")) + ";"
		}
		if statement != ";" {
			statements = append(statements, statement)
		}
	}
	return statements, readsData
}

// transcript is a session that runs nothing, and writes down what it is sent. It
// gives a script's text, and the statements that lie beyond one that fails.
type transcript struct {
	statements []string
	text       strings.Builder // with COPY's data
}

const longestTranscript = 100_000 // bytes

func transcribe(ctx context.Context, script Script) *transcript {
	t := new(transcript)
	if script(ctx, psql.New(t, psql.Options{}, io.Discard, io.Discard)) != nil {
		t.text.WriteString("\n-- The rest of the script is not shown.\n")
	}
	return t
}

func (t *transcript) Status() tamsim.TxStatus { return tamsim.TxIdle }

func (t *transcript) Run(_ context.Context, text string, c tamsim.Client) error {
	statements, readsData := split(text)
	t.statements = append(t.statements, statements...)
	text = strings.Join(statements, "\n") + "\n"
	if readsData {
		in, err := c.CopyIn(tamsim.CopyInfo{})
		if err != nil {
			return err
		}
		data, err := io.ReadAll(io.LimitReader(in, longestTranscript))
		if err != nil {
			return err
		}
		text = strings.TrimSuffix(text+string(data), "\n") + "\n\\.\n"
	}
	room := longestTranscript - t.text.Len()
	t.text.WriteString(text[:min(len(text), room)])
	if len(text) > room {
		return errors.New("the script is too long to write down")
	}
	return nil
}
