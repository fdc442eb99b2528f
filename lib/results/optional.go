package results

import (
	"encoding/json"
	"fmt"
)

// Optional is a figure that may be unknown, and is then null in JSON. A pointer
// would not do: the store's encoding turns a pointer to 0 into nil.
type Optional struct {
	Value float64
	Known bool
}

// Known is the figure x.
func Known(x float64) Optional { return Optional{Value: x, Known: true} }

func (o Optional) String() string {
	if !o.Known {
		return "unknown"
	}
	return fmt.Sprintf("%.3f", o.Value)
}

// MarshalJSON writes a number or null.
func (o Optional) MarshalJSON() ([]byte, error) {
	if !o.Known {
		return json.Marshal(nil)
	}
	return json.Marshal(o.Value)
}

// UnmarshalJSON reads a number or null.
func (o *Optional) UnmarshalJSON(text []byte) error {
	*o = Optional{Known: string(text) != "null"}
	return json.Unmarshal(text, &o.Value)
}
