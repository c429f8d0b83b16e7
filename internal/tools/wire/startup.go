package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/settings"
)

// firstMessage returns a startup message or a cancel request, after declining
// any offers of encryption.
func (c *conn) firstMessage() (pgproto3.FrontendMessage, error) {
	timer := time.AfterFunc(startupTimeout, func() {
		c.end(pgerr.New(pgerr.ProtocolViolation, "no startup message came within %v", startupTimeout))
	})
	defer timer.Stop()
	for {
		msg, err := receiveStartup(c.in)
		switch msg.(type) {
		case *pgproto3.SSLRequest, *pgproto3.GSSEncRequest:
			if _, err := c.out.socket.Write([]byte{'N'}); err != nil {
				return nil, errClientLost
			}
		default:
			return msg, c.readError(err)
		}
	}
}

// receiveStartup reads one startup packet. All minor versions of protocol 3 have
// the same, but pgproto3 refuses those that it does not know, so it is shown 3.0.
func receiveStartup(r io.Reader) (pgproto3.FrontendMessage, error) {
	const requests = 1234                         // the major version of the packets that start no session
	be, head := binary.BigEndian, make([]byte, 8) // the length and the version
	if _, err := io.ReadFull(r, head); err != nil {
		return nil, err
	}
	asked := be.Uint32(head[4:])
	if major := asked >> 16; major == 3 {
		be.PutUint32(head[4:], pgproto3.ProtocolVersion30)
	} else if major != requests {
		return nil, pgerr.New(pgerr.FeatureNotSupported, "unsupported frontend protocol %d.%d: server supports 3.0 to 3.0", major, uint16(asked))
	}
	packet := io.LimitReader(io.MultiReader(bytes.NewReader(head), r), int64(be.Uint32(head)))
	msg, err := pgproto3.NewBackend(packet, nil).ReceiveStartupMessage()
	if startup, ok := msg.(*pgproto3.StartupMessage); ok {
		startup.ProtocolVersion = asked
	}
	return msg, err
}

// start applies the client's settings and greets it.
func (c *conn) start(msg *pgproto3.StartupMessage) error {
	var extensions []string
	assignments, err := parseOptions(msg.Parameters["options"])
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(msg.Parameters)) {
		switch value := msg.Parameters[name]; {
		case name == "user", name == "database", name == "options":
		case name == "client_encoding" && value == "SQL_ASCII": // psql in the C locale: convert nothing
		case strings.HasPrefix(name, "_pq_."):
			extensions = append(extensions, name)
		default:
			assignments = append(assignments, settings.Assignment{Name: strings.ToLower(name), Value: value})
		}
	}

	var greeting []pgproto3.BackendMessage
	if msg.ProtocolVersion != pgproto3.ProtocolVersion30 || extensions != nil {
		greeting = append(greeting, &pgproto3.NegotiateProtocolVersion{
			NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: extensions,
		})
	}
	greeting = append(greeting, &pgproto3.AuthenticationOk{})
	user := &pgproto3.ParameterStatus{Name: "session_authorization", Value: msg.Parameters["user"]}
	if err := cmp.Or(c.out.queue(greeting...), c.session.StartWith(assignments, c.end)); err != nil {
		return err
	}
	return cmp.Or(c.out.queue(user, &c.key), c.ready(nil))
}

// reportedNames are the settings that clients are told of, at the start and
// whenever one changes.
var reportedNames = []string{
	"application_name", "client_encoding", "DateStyle", "default_transaction_read_only", "in_hot_standby",
	"integer_datetimes", "IntervalStyle", "is_superuser", "scram_iterations", "search_path", "server_encoding",
	"server_version", "standard_conforming_strings", "TimeZone",
}

// changes returns the messages that bring the client's settings up to date.
func (c *conn) changes() (messages []pgproto3.BackendMessage) {
	now := c.session.Settings()
	if now == c.reported {
		return nil
	}
	for _, name := range reportedNames {
		if value := now.Text(name); c.reported == nil || c.reported.Text(name) != value {
			messages = append(messages, &pgproto3.ParameterStatus{Name: name, Value: value})
		}
	}
	c.reported = now
	return messages
}

var (
	// option is "-c name=value" or "--name=value". A backslash protects a space.
	option  = regexp.MustCompile(`^(?:-c\s*|--)([^\s=]+)=((?:\\.|[^\s\\])*)\s*`)
	escaped = regexp.MustCompile(`\\(.)`)
)

// parseOptions returns the names and values in a client's PGOPTIONS.
func parseOptions(options string) (assignments []settings.Assignment, err error) {
	for options = strings.TrimSpace(options); options != ""; {
		match := option.FindStringSubmatch(options)
		if match == nil {
			return nil, pgerr.New(pgerr.SyntaxError, "invalid command-line argument for server process: %s", options).
				WithHint("Write each option as -c name=value.")
		}
		name := strings.ToLower(strings.ReplaceAll(match[1], "-", "_"))
		assignments = append(assignments, settings.Assignment{Name: name, Value: escaped.ReplaceAllString(match[2], "$1")})
		options = options[len(match[0]):]
	}
	return assignments, nil
}
