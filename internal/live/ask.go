package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
)

const socketSuffix = ".sock"

// validName matches the names that widgets have. None can lead out of a folder.
var validName = regexp.MustCompile(`^[A-Za-z0-9]{1,32}$`)

// errGone is the reply for a widget whose process has ended.
var errGone = errors.New("the widget's process has ended")

// socketPath is where the widget with the given name listens.
func socketPath(dir, name string) string { return filepath.Join(dir, name+socketSuffix) }

// Ask sends a page's request to a widget's process, and returns its answer. dir is the kernel's folder of widgets.
// Each request has a connection of its own, which carries one JSON value each way.
func Ask(ctx context.Context, dir, name string, request json.RawMessage) (json.RawMessage, error) {
	if !validName.MatchString(name) {
		return nil, fmt.Errorf("%q is not the name of a widget", name)
	}
	var dialer net.Dialer
	connection, err := dialer.DialContext(ctx, "unix", socketPath(dir, name))
	if err != nil {
		return nil, errGone
	}
	defer func() { _ = connection.Close() }()
	stop := context.AfterFunc(ctx, func() { _ = connection.Close() })
	defer stop()

	var answer json.RawMessage
	err = json.NewEncoder(connection).Encode(request)
	if err == nil {
		err = json.NewDecoder(connection).Decode(&answer)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, errGone
	}
	return answer, nil
}
