// Package advice names a setting in a message as its reader can give it: a flag in a terminal, and Go in a cell.
// Its one file is advice.go.
package advice

import "os"

// cellVariable is set by GoNB for a cell's program. A cell's shell commands, such as !cfrlab study, do not get it.
const cellVariable = "GONB_PIPE"

// Setting returns inGo in a notebook cell, and otherwise flag.
func Setting(flag, inGo string) string {
	if os.Getenv(cellVariable) != "" {
		return inGo
	}
	return flag
}
