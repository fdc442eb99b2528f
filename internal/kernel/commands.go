package kernel

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// GoNB reports success for a cell whose shell command fails. It only prints the exit status, and that text
// cannot be told from what a command prints. So each command is rewritten to note its own failure in a file.

// failuresFile is in the kernel's private folder. It has a line for each command that failed: its line and status.
const failuresFile = "failed-commands"

// commentPrefix may stand before any of GoNB's special commands, so that the line is valid Go.
const commentPrefix = "//gonb:"

// noteFailure is shell code that follows a command. It takes the number of the command's line.
const noteFailure = ` || echo %d $? >> "$CFRLAB_WIDGETS/` + failuresFile + `"`

// watchCommands returns a cell's code with its shell commands rewritten. Every line keeps its number.
func watchCommands(code string) string {
	lines := strings.Split(code, "\n")
	magic, arguments, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(lines[0]), commentPrefix), " ")
	switch magic {
	case "%%writefile", "%%gx":
		return code
	case "%%bash", "%%sh":
		lines[0] = watchScript(strings.TrimPrefix(magic, "%%") + " " + arguments)
		return strings.Join(lines, "\n")
	case "%%script":
		lines[0] = watchScript(arguments)
		return strings.Join(lines, "\n")
	}
	for first := 0; first < len(lines); first++ {
		command, last := specialCommand(lines, first)
		if strings.HasPrefix(command, "!") {
			clear(lines[first : last+1])
			lines[first] = watchShell(command, first+1)
		}
		first = last
	}
	return strings.Join(lines, "\n")
}

// specialCommand returns the command that starts on the line first with ! or %, or "", and the index of its last line.
// A backslash at the end of a line continues the command.
func specialCommand(lines []string, first int) (command string, last int) {
	command = strings.TrimPrefix(lines[first], commentPrefix)
	if len(command) < 2 || !strings.ContainsAny(command[:1], "!%") {
		return "", first
	}
	last = first
	for strings.HasSuffix(command, `\`) {
		command = strings.TrimSuffix(command, `\`) + " "
		if last+1 < len(lines) {
			last++
			command += strings.TrimPrefix(lines[last], commentPrefix)
		}
	}
	return command, last
}

// watchShell rewrites "!COMMAND", or "!*COMMAND", which runs in GoNB's own folder.
func watchShell(command string, line int) string {
	command, inBuildDir := strings.CutPrefix(strings.TrimLeft(command[1:], " \t"), "*")
	prefix := "!"
	if inBuildDir {
		prefix = "!*"
	}
	quoted := "'" + strings.ReplaceAll(command, "'", `'\''`) + "'"
	return prefix + "/bin/bash -c " + quoted + fmt.Sprintf(noteFailure, line)
}

// watchScript returns the first line of a cell that is the input of a program.
func watchScript(program string) string {
	return "%%script /bin/sh -c " + strconv.Quote(`"$@"`+fmt.Sprintf(noteFailure, 1)) + " sh " + program
}

// failedCommand is a shell command that ended with a status other than 0.
type failedCommand struct{ line, status int }

// takeFailedCommand returns the first command that has failed since the last call, if any.
func (g *gonb) takeFailedCommand() (failed failedCommand, found bool) {
	path := filepath.Join(g.dir, failuresFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return failed, false
	}
	_ = os.Remove(path) // the folder is the kernel's own
	_, err = fmt.Sscan(string(text), &failed.line, &failed.status)
	return failed, err == nil
}

// magics lists the names of the special commands in a cell that start with %.
func magics(code string) []string {
	lines := strings.Split(code, "\n")
	var names []string
	for i := range lines {
		command, _ := specialCommand(lines, i)
		rest, isMagic := strings.CutPrefix(command, "%")
		if words := strings.Fields(rest); isMagic && len(words) > 0 {
			names = append(names, "%"+words[0])
		}
	}
	return names
}
