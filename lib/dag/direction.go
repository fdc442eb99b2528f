package dag

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Every format's way to say which way an edge runs is turned into a mark, such as ->, <-, --, <-> or o->.
// newArrow then accepts the first two and refuses the rest, so that all formats refuse the same edges.
const (
	forwardMark    = "->"
	backwardMark   = "<-"
	undirectedMark = "--"
	bidirectedMark = "<->"
)

// arrow is an edge from each of some causes to each of some effects.
type arrow struct{ causes, effects []string }

var typographicArrows = strings.NewReplacer("→", forwardMark, "←", backwardMark, "↔", bidirectedMark)

// newArrow returns the arrow that a mark draws between two lists of names.
func newArrow(left []string, mark string, right []string) (arrow, error) {
	switch mark {
	case forwardMark, "-->", "→":
		return arrow{causes: left, effects: right}, nil
	case backwardMark, "<--", "←":
		return arrow{causes: right, effects: left}, nil
	}
	return arrow{}, directionError(left[len(left)-1], typographicArrows.Replace(mark), right[0])
}

const oneDirectionNeeded = "a causal graph needs one direction for every edge"

func directionError(left, mark, right string) error {
	kind := "only partly directed"
	switch strings.ReplaceAll(mark, "-", "") {
	case "":
		kind = "undirected"
		mark = undirectedMark
	case "<>":
		kind = "bidirected"
	}
	return fmt.Errorf("the edge %s %s %s is %s: %s", left, mark, right, kind, oneDirectionNeeded)
}

// endpoint is what is drawn at one end of an edge.
type endpoint int

const (
	tail endpoint = iota
	arrowhead
	circle // the end is unknown, as in a partial ancestral graph
)

// markOf returns the mark of an edge with the given ends.
func markOf(left, right endpoint) string {
	marks := [...][3]string{
		tail:      {tail: undirectedMark, arrowhead: forwardMark, circle: "-o"},
		arrowhead: {tail: backwardMark, arrowhead: bidirectedMark, circle: "<-o"},
		circle:    {tail: "o-", arrowhead: "o->", circle: "o-o"},
	}
	return marks[left][right]
}

// attributes are those of one edge or node, by their keys as foldKey writes them.
type attributes map[string]string

var keySeparators = strings.NewReplacer(" ", "", "_", "", "-", "")

// foldKey is the same for sourceEndpoint, source_endpoint and Source Endpoint.
func foldKey(key string) string {
	key = strings.ToLower(key)
	if !strings.ContainsAny(key, " _-") {
		return key // most keys, which need no copy
	}
	return keySeparators.Replace(key)
}

// first returns the value of the first of the keys that has one.
func (a attributes) first(keys ...string) string {
	for _, key := range keys {
		if value := a[key]; value != "" {
			return value
		}
	}
	return ""
}

// The keys under which programs say how an edge is directed.
var (
	sourceEndKeys = []string{"sourceendpoint", "fromendpoint", "endpoint1", "sourcemark", "frommark"}
	targetEndKeys = []string{"targetendpoint", "toendpoint", "endpoint2", "targetmark", "tomark"}
	edgeKindKeys  = []string{
		"type", "edgetype", "edge", "kind", "interaction", "direction", "directed", "arrow", "mark", "e",
	}
	drawingKeys = []string{"dir", "arrowtail", "arrowhead"}
	markKeys    = slices.Concat(sourceEndKeys, targetEndKeys, edgeKindKeys, drawingKeys)
)

var endpointsByName = map[string]endpoint{
	"tail": tail, "none": tail, "line": tail, "-": tail,
	"arrow": arrowhead, "arrowhead": arrowhead, "head": arrowhead, ">": arrowhead, "<": arrowhead,
	"circle": circle, "o": circle,
}

// mark returns the mark of an edge with these attributes. directed is what the file says of all its edges.
func (a attributes) mark(directed bool) (string, error) {
	if len(a) == 0 {
		return a.drawnMark(directed), nil
	}
	source := a.first(sourceEndKeys...)
	target := a.first(targetEndKeys...)
	if source != "" || target != "" {
		left, leftKnown := endpointsByName[strings.ToLower(cmp.Or(source, "tail"))]
		right, rightKnown := endpointsByName[strings.ToLower(cmp.Or(target, "arrow"))]
		if !leftKnown || !rightKnown {
			return "", fmt.Errorf("an edge has the endpoints %.20q and %.20q, "+
				"but those understood are tail, arrow and circle", source, target)
		}
		return markOf(left, right), nil
	}
	for _, key := range edgeKindKeys {
		if a[key] == "" {
			continue
		}
		if mark := markOfKind(key, strings.ToLower(a[key])); mark != "" {
			return mark, nil
		}
	}
	return a.drawnMark(directed), nil
}

var writtenMark = regexp.MustCompile(`^([<o@*]?-+[>o@*]|[<o@*]-+|-+|→|←|↔)$`)

// markOfKind reads a value such as "undirected" or "o->". It returns "" for one that says nothing of direction.
func markOfKind(key, value string) string {
	switch foldKey(value) {
	case "undirected", "unoriented":
		return undirectedMark
	case "bidirected", "bidirectional", "mutual", "both":
		return bidirectedMark
	case "partiallydirected", "partiallyoriented":
		return markOf(circle, arrowhead)
	case "nondirected":
		return markOf(circle, circle)
	case "false", "no", "0":
		if key == "directed" {
			return undirectedMark
		}
	}
	if writtenMark.MatchString(value) {
		return value
	}
	return ""
}

// drawnMark returns the mark of an edge as Graphviz draws it, from dir, arrowtail and arrowhead.
// Programs that write DOT show undirected and bidirected edges in this way.
func (a attributes) drawnMark(directed bool) string {
	dir := strings.ToLower(a["dir"])
	if dir == "" && directed {
		dir = "forward"
	}
	left := tail
	if dir == "back" || dir == "both" {
		left = endpointOfShape(a["arrowtail"])
	}
	right := tail
	if dir == "forward" || dir == "both" {
		right = endpointOfShape(a["arrowhead"])
	}
	return markOf(left, right)
}

// endpointOfShape reads the name of an arrow's shape in Graphviz or yEd.
func endpointOfShape(shape string) endpoint {
	switch shape {
	case "none":
		return tail
	case "odot", "transparent_circle":
		return circle
	}
	return arrowhead
}

// setShapes records the shapes at the two ends of an edge that yEd drew.
func (a attributes) setShapes(source, target string) {
	a["dir"] = "both"
	a["arrowtail"] = cmp.Or(source, "none")
	a["arrowhead"] = cmp.Or(target, "none")
}
