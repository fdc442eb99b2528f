package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"cfrlab/internal/testkit"
)

// folder is a kernel's folder of widgets. When the test ends it goes, and all of its widgets must then end.
func folder(t *testing.T) string {
	t.Cleanup(openWidgets.Wait)
	t.Setenv("TMPDIR", "/tmp") // a socket's path must be short
	return t.TempDir()
}

func greeter(greeting string) Widget[string] {
	return Widget[string]{Answer: func(_ context.Context, name string) Answer { return Answer{View: greeting + name} }}
}

func ask(t *testing.T, dir, name, message string) string {
	answer, err := Ask(t.Context(), dir, name, json.RawMessage(message))
	if err != nil {
		return err.Error()
	}
	return string(answer)
}

func TestALaterWidgetTakesOverTheName(t *testing.T) {
	dir := folder(t)
	testkit.OK(t, greeter("hello ").serve(dir, "w"))
	testkit.Holds(t, ask(t, dir, "w", `{"request": "Ada"}`), `{"view":"hello Ada"}`)
	testkit.OK(t, greeter("goodbye ").serve(dir, "w"))
	testkit.Holds(t, ask(t, dir, "w", `{"request": "Ada"}`), `{"view":"goodbye Ada"}`)
	testkit.Holds(t, ask(t, dir, "w", `{"done": true}`), "Closed", `"lost":true`)
	openWidgets.Wait() // for both
	testkit.Holds(t, ask(t, dir, "w", `{}`), errGone.Error())
}

func TestTheWidgetShownLongestAgoMakesRoom(t *testing.T) {
	dir := folder(t)
	minuteAgo := time.Now().Add(-time.Minute)
	for k := range maxWidgets {
		testkit.OK(t, greeter("").serve(dir, fmt.Sprint(k)))
		opened := minuteAgo.Add(time.Duration(k) * time.Second)
		testkit.OK(t, os.Chtimes(socketPath(dir, fmt.Sprint(k)), opened, opened))
	}
	ask(t, dir, "0", `{}`)
	testkit.OK(t, greeter("").serve(dir, fmt.Sprint(maxWidgets)))
	for k := range maxWidgets + 1 {
		if isOpen := ask(t, dir, fmt.Sprint(k), `{}`) == "{}"; isOpen != (k != 1) {
			t.Errorf("widget %d: open is %v", k, isOpen)
		}
	}
}

func TestAWidgetThatNoPageShowsEnds(t *testing.T) {
	dir := folder(t)
	testkit.OK(t, greeter("").serve(dir, "w"))
	longAgo := time.Now().Add(-idleLimit)
	testkit.OK(t, os.Chtimes(socketPath(dir, "w"), longAgo, longAgo))
	openWidgets.Wait()
	testkit.Holds(t, ask(t, dir, "w", `{}`), errGone.Error())
}

func TestAWidgetOutlivesItsFailures(t *testing.T) {
	dir := folder(t)
	w := Widget[int]{
		Answer: func(_ context.Context, n int) Answer { return Answer{View: 6 / n} },
		Done:   func() error { return errors.New("the disk is full") },
	}
	testkit.OK(t, w.serve(dir, "w"))
	testkit.Holds(t, ask(t, dir, "w", `{"request": 0}`), "panic", "divide by zero")
	testkit.Holds(t, ask(t, dir, "w", `{"request": "two"}`), "problem")
	testkit.Holds(t, ask(t, dir, "w", `{"done": true}`), "the disk is full")
	testkit.Holds(t, ask(t, dir, "w", `{"request": 2}`), `{"view":3}`)
	testkit.Holds(t, ask(t, dir, "../w", `{}`), "not the name of a widget")
}

func TestABusyWidgetStillSaysThatItIsThere(t *testing.T) {
	dir := folder(t)
	started := make(chan struct{})
	w := Widget[int]{Answer: func(ctx context.Context, _ int) Answer {
		close(started)
		<-ctx.Done()
		return Answer{}
	}}
	testkit.OK(t, w.serve(dir, "w"))
	go ask(t, dir, "w", `{"request": 1}`)
	<-started
	testkit.Holds(t, ask(t, dir, "w", `{}`), "{}")
}
