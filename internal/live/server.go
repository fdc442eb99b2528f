package live

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// maxWidgets bounds the open widgets of one kernel, since each may keep a model in memory.
	maxWidgets = 6
	// idleLimit is how long a widget stays open while no page shows it.
	idleLimit = time.Hour
	// checkEvery is how often a widget checks whether it should end.
	checkEvery = 250 * time.Millisecond
)

// openWidgets counts the widgets that this process serves.
var openWidgets sync.WaitGroup

// message is what a page sends. One with neither field only asks whether the widget is there.
type message[R any] struct {
	Request *R   `json:"request"`
	Done    bool `json:"done"`
}

// server answers the pages of one widget.
type server[R any] struct {
	widget Widget[R]
	path   string      // of the socket, whose time of modification is when a page last asked
	socket os.FileInfo // tells this widget's socket from a later one at the same path
	// answering is held while the widget's own functions run.
	answering sync.Mutex
}

// serve starts to answer on the socket with the given name. It takes that over from any earlier widget.
func (w Widget[R]) serve(dir, name string) error {
	s := &server[R]{widget: w, path: socketPath(dir, name)}
	_ = os.Remove(s.path) // there is usually none
	if err := makeRoom(dir); err != nil {
		return err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: s.path})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false) // by then the path may belong to a later widget
	s.socket, err = os.Stat(s.path)
	if err != nil {
		return err
	}
	openWidgets.Go(func() { s.accept(listener) })
	go func() {
		for s.wanted() {
			time.Sleep(checkEvery)
		}
		_ = listener.Close()
	}()
	return nil
}

// makeRoom ends the widgets that were shown longest ago, so that one more fits. A widget ends when its socket goes.
func makeRoom(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var sockets []os.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasSuffix(entry.Name(), socketSuffix) {
			sockets = append(sockets, info)
		}
	}
	slices.SortFunc(sockets, func(a, b os.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	excess := max(0, len(sockets)+1-maxWidgets)
	for _, socket := range sockets[:excess] {
		_ = os.Remove(filepath.Join(dir, socket.Name())) // its widget may have just ended
	}
	return nil
}

// wanted reports whether the widget still has its socket and a page. When a kernel ends, its folder goes too.
func (s *server[R]) wanted() bool {
	present, err := os.Stat(s.path)
	return err == nil && os.SameFile(present, s.socket) && time.Since(present.ModTime()) < idleLimit
}

// accept answers requests until the listener is closed. It lets the last ones finish, since they may save a file.
func (s *server[R]) accept(listener net.Listener) {
	ctx, cancel := context.WithCancel(context.Background())
	var requests sync.WaitGroup
	defer requests.Wait()
	defer cancel()
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		requests.Go(func() { s.handle(ctx, connection) })
	}
}

// handle answers the one request of a connection. If the connection fails, [Ask] reports it.
func (s *server[R]) handle(ctx context.Context, connection net.Conn) {
	defer func() { _ = connection.Close() }()
	now := time.Now()
	_ = os.Chtimes(s.path, now, now)
	answer, err := json.Marshal(s.answer(ctx, json.NewDecoder(connection)))
	if err != nil {
		answer, _ = json.Marshal(Answer{Problem: err.Error()})
	}
	_, _ = connection.Write(answer)
}

func (s *server[R]) answer(ctx context.Context, request *json.Decoder) (answer Answer) {
	var m message[R]
	if err := request.Decode(&m); err != nil {
		return Answer{Problem: err.Error()}
	}
	if m.Request == nil && !m.Done {
		return Answer{}
	}
	s.answering.Lock()
	defer s.answering.Unlock()
	// A user's own model or data set may panic, and in the background nobody would see the message.
	defer func() {
		if cause := recover(); cause != nil {
			answer = Answer{Problem: fmt.Sprint("panic: ", cause)}
		}
	}()
	if m.Done {
		return s.finish()
	}
	return s.widget.Answer(ctx, *m.Request)
}

// finish answers the button Done.
func (s *server[R]) finish() Answer {
	if s.widget.Done != nil {
		if err := s.widget.Done(); err != nil {
			return Answer{Problem: err.Error()}
		}
	}
	_ = os.Remove(s.path)
	return Answer{Status: "Closed. Run the cell to open it again.", Lost: true}
}
