package kernel

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cfrlab/internal/names"
)

// executeRequest is the content of a request to run a cell.
type executeRequest struct {
	Code         string `json:"code"`
	Silent       bool   `json:"silent"`
	StoreHistory bool   `json:"store_history"`
	AllowStdin   bool   `json:"allow_stdin"`
	StopOnError  bool   `json:"stop_on_error"`
}

// executeReply is the content of GoNB's answer.
type executeReply struct {
	Status    string   `json:"status"`
	Count     int      `json:"execution_count"`
	Value     string   `json:"evalue"`
	Traceback []string `json:"traceback"`
}

// stream is the content of a message with text that a cell has printed.
type stream struct {
	Name string `json:"name"` // stdout or stderr
	Text string `json:"text"`
}

var (
	// processEnding matches how Go describes a process that has failed.
	processEnding = regexp.MustCompile(`^(exit status \d+|signal: [a-zA-Z0-9 /()]+)\n?$`)
	// buildNoise matches the lines around the compiler's messages that tell a user nothing.
	buildNoise = regexp.MustCompile(`^(# gonb_.*|(failed to run .*: )?exit status \d+|)$`)
	// undefinedName matches the compiler's message for a name that is not qualified by a package.
	undefinedName = regexp.MustCompile(`(?m): undefined: ([\pL\pN_]+)$`)
)

// execute runs a cell, and returns the content of the reply.
func (k *kernel) execute(request queued) (any, error) {
	if request.aborted() {
		return fields{"status": "aborted"}, nil
	}
	content := executeRequest{StoreHistory: true, AllowStdin: true, StopOnError: true} // the protocol's defaults
	request.decode(&content)
	c := &cell{code: content.Code, publish: k.jupyter.publish}
	content.Code = watchCommands(content.Code)
	rewritten := request.message
	rewritten.content = encode(content)

	replied, err := k.gonb.runCell(request.wanted, rewritten, c.relay)
	if err != nil {
		return nil, err
	}
	c.interrupted = request.aborted()
	c.command, c.commandFailed = k.gonb.takeFailedCommand()
	if err := json.Unmarshal(replied, &c.reply); err != nil {
		return nil, err
	}
	c.finishOutput()
	advice, err := k.gonb.dropFailedVariable(c.interrupted)
	if err != nil {
		return nil, err
	}
	lines := append(c.failure(), advice...)
	if len(lines) == 0 {
		return replied, nil
	}

	failure := fields{"ename": "Error", "evalue": strings.Join(lines, "\n"), "traceback": lines}
	k.jupyter.publish(request.child("error", failure))
	if c.interrupted || content.StopOnError && !content.Silent {
		k.queue.abortOnceQuiet()
	}
	failure["status"] = "error"
	failure["execution_count"] = c.reply.Count
	return failure, nil
}

// runCell is [gonb.ask] for a cell. When wanted ends, it interrupts the cell, and still waits for the reply.
func (g *gonb) runCell(wanted context.Context, request message, output func(message)) (json.RawMessage, error) {
	running, finish := context.WithCancel(context.Background())
	interruptsDone := make(chan struct{})
	go func() {
		defer close(interruptsDone)
		select {
		case <-wanted.Done():
			g.interruptCell(running)
		case <-running.Done():
		}
	}()
	reply, err := g.ask(running, request, output)
	finish()
	<-interruptsDone // so that no signal reaches the next cell
	return reply, err
}

// cell is one run of a cell.
type cell struct {
	code    string // as the user wrote it
	publish func(message)

	// ending is a message that may be GoNB's "exit status 1", or the cell's own text. What follows it tells which.
	ending       *message
	wroteStderr  bool
	unknownMagic string

	reply         executeReply
	interrupted   bool
	commandFailed bool
	command       failedCommand
}

// relay passes on what GoNB publishes, but for its reports of a failure, which [cell.failure] replaces.
func (c *cell) relay(m message) {
	switch m.header.Type {
	case "error":
		return
	case "execute_input":
		var content fields
		m.decode(&content)
		content["code"] = c.code
		m.content = encode(content)
	case "stream":
		c.releaseEnding()
		var printed stream
		m.decode(&printed)
		if printed.Name == "stderr" && c.holdBack(m, printed.Text) {
			return
		}
	}
	c.publish(m)
}

// holdBack takes a message on stderr, and reports whether it may be GoNB's own.
func (c *cell) holdBack(m message, text string) bool {
	if processEnding.MatchString(text) {
		c.ending = &m
		return true
	}
	if quoted, found := strings.CutSuffix(text, " unknown or not implemented yet."); found {
		magic := strings.Trim(quoted, `"`)
		if slices.Contains(magics(c.code), magic) {
			c.unknownMagic = magic
			return true
		}
	}
	c.wroteStderr = true
	return false
}

func (c *cell) releaseEnding() {
	if c.ending != nil {
		c.publish(*c.ending)
		c.wroteStderr = true
		c.ending = nil
	}
}

// finishOutput publishes the message that was held back, unless the cell's process did fail.
func (c *cell) finishOutput() {
	if !c.interrupted && !c.programFailed() {
		c.releaseEnding()
	}
}

func (c *cell) programFailed() bool {
	return c.reply.Status == "error" && processEnding.MatchString(c.reply.Value)
}

// failure returns the lines that say why the cell failed, or none if it did not.
func (c *cell) failure() []string {
	if c.interrupted {
		return []string{"The cell was interrupted."}
	}
	var lines []string
	if c.unknownMagic != "" {
		lines = append(lines, c.unknownMagic+" is not a special command: %help lists them.")
	}
	if c.commandFailed {
		ending := fmt.Sprint("exit status ", c.command.status)
		lines = append(lines, fmt.Sprintf("The command on line %d failed%s.", c.command.line, c.detail(ending)))
	}
	switch {
	case c.programFailed():
		lines = append(lines, "The cell failed"+c.detail(c.reply.Value)+".")
	case c.reply.Status == "error":
		lines = append(lines, buildFailure(c.reply)...)
	}
	return lines
}

// detail words how a process ended. It is empty for the usual statuses, 1 and a panic's 2, if the cell has said why.
func (c *cell) detail(ending string) string {
	saidWhy := c.wroteStderr || slices.Contains(magics(c.code), "%test")
	switch {
	case saidWhy && (ending == "exit status 1" || ending == "exit status 2"):
		return ""
	case ending == "signal: killed":
		return ": it was killed, as happens when memory runs out"
	}
	return " (" + ending + ")"
}

// buildFailure returns the messages of the compiler or of a special command, and advice on undefined names.
func buildFailure(reply executeReply) []string {
	lines := slices.DeleteFunc(slices.Clone(reply.Traceback), buildNoise.MatchString)
	if len(lines) == 0 {
		lines = []string{"The cell could not be built: " + reply.Value}
	}
	var undefined []string
	for _, match := range undefinedName.FindAllStringSubmatch(reply.Value, -1) {
		if !slices.Contains(undefined, match[1]) {
			undefined = append(undefined, match[1])
		}
	}
	if len(undefined) == 0 {
		return lines
	}
	return append(lines, "", "The kernel knows only the cells that have run since it started. "+
		"If an earlier cell declares "+names.List(undefined)+", run the cells above first.")
}
