package dag

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

var (
	mermaidFrontMatter = regexp.MustCompile(`\A\s*---\n(?s:.*?)\n\s*---`)
	mermaidHeader      = regexp.MustCompile(`^(flowchart|graph)([ \t]+(TB|TD|BT|RL|LR))?[ \t]*(;|$)`)
	mermaidSubgraph    = regexp.MustCompile(`^subgraph\s+([\pL\pN_.-]*)[^;]*`)
	// mermaidDecoration matches the statements that change only how the chart looks.
	mermaidDecoration = regexp.MustCompile(`^(%%.*|end\s*(;|$)|acc(Title|Descr)\s*:.*|` +
		`(style|classDef|class|linkStyle|click|direction)\s+[\pL\pN_]("[^"]*"|[^;"])*)`)

	mermaidID = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_]*([-.][\pL\pM\pN_]+)*`)
	// mermaidShape matches a label in the brackets of any shape. Its group is the label with its quotes.
	mermaidShape = regexp.MustCompile(`^ ?(?:[\[({]+|>)[/\\]?\s*("[^"]*"|[^\[\](){}"]*?)\s*[/\\]?[\])}]+`)
	// mermaidProperties matches the newer form of a shape, A@{ shape: rect, label: "age" }.
	mermaidProperties = regexp.MustCompile(`^@\{(?:[^{}"]*label:\s*("[^"]*"))?[^{}"]*\}`)
	mermaidClass      = regexp.MustCompile(`^:::\w+(-\w+)*`)

	// Both kinds of link have the same groups: the left end, the label, and either a line with the right
	// end or a line with no end.
	mermaidLink = regexp.MustCompile(`^([<ox]?)()(?:(--+|==+|-\.+-)([>ox])|(---+|===+|-\.+-|~~~+))`)
	// mermaidTextLink matches a link with its label in the middle, such as -- 0.5 -->.
	mermaidTextLink  = regexp.MustCompile(`^([<ox]?)(?:--|==|-\.)(.+?)(?:(--+|==+|\.+-)([>ox])|(---+|===+|\.+-))`)
	mermaidLinkLabel = regexp.MustCompile(`^\|("[^"]*"|[^|]*)\|`)
)

// mermaidParser reads a Mermaid flowchart, a line at a time. Variables are named by their labels.
//
//	flowchart LR
//	    A[age] --> B[smoking] & C[cancer]
type mermaidParser struct {
	list      listing
	subgraphs map[string]bool
	rest      string // of the line
}

func readMermaid(b *builder, text string) error {
	p := mermaidParser{subgraphs: map[string]bool{}}
	frontMatter := mermaidFrontMatter.FindString(headOf(text))
	lineNumber := strings.Count(frontMatter, "\n")
	for line := range strings.Lines(text[len(frontMatter):]) {
		lineNumber++
		p.rest = strings.TrimSpace(line)
		for p.rest != "" {
			if err := p.statement(); err != nil {
				return fmt.Errorf("line %d: %w", lineNumber, err)
			}
			p.rest = strings.TrimLeft(p.rest, "; \t")
		}
	}
	for _, id := range p.list.ids {
		if p.subgraphs[id] {
			return fmt.Errorf("%s is a subgraph, not a variable: link the variables in it", id)
		}
	}
	return p.list.build(b)
}

// take removes a match from the front of the line, and returns its groups. It returns nil if there is none.
func (p *mermaidParser) take(pattern *regexp.Regexp) []string {
	groups := pattern.FindStringSubmatch(p.rest)
	if groups != nil {
		p.rest = p.rest[len(groups[0]):]
	}
	return groups
}

func (p *mermaidParser) skipSpace() { p.rest = strings.TrimSpace(p.rest) }

func (p *mermaidParser) statement() error {
	if p.take(mermaidHeader) != nil || p.take(mermaidDecoration) != nil {
		return nil
	}
	if subgraph := p.take(mermaidSubgraph); subgraph != nil {
		p.subgraphs[subgraph[1]] = true
		return nil
	}
	left, err := p.nodes()
	if err != nil {
		return err
	}
	for p.rest != "" && p.rest[0] != ';' && !strings.HasPrefix(p.rest, "%%") {
		link, visible, err := p.link()
		if err != nil {
			return err
		}
		right, err := p.nodes()
		if err != nil {
			return err
		}
		if visible {
			if err := p.connect(left, link, right); err != nil {
				return err
			}
		}
		left = right
	}
	return nil
}

func (p *mermaidParser) connect(left []string, link listedEdge, right []string) error {
	for _, from := range left {
		for _, to := range right {
			link.from = from
			link.to = to
			if err := p.list.edge(link); err != nil {
				return err
			}
		}
	}
	return nil
}

// nodes reads nodes joined by &, and returns their ids.
func (p *mermaidParser) nodes() ([]string, error) {
	var ids []string
	for {
		p.skipSpace()
		id, err := p.node()
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
		if len(ids) > MaxNodes {
			return nil, errTooManyNodes
		}
		p.skipSpace()
		if !strings.HasPrefix(p.rest, "&") {
			return ids, nil
		}
		p.rest = p.rest[1:]
	}
}

func (p *mermaidParser) node() (string, error) {
	match := p.take(mermaidID)
	if match == nil {
		return "", fmt.Errorf("expected a node such as A[age], but found %.40q", p.rest)
	}
	id := match[0]
	label := ""
	if shape := p.take(mermaidShape); shape != nil {
		label = mermaidText(shape[1])
	} else if properties := p.take(mermaidProperties); properties != nil {
		label = mermaidText(properties[1])
	}
	p.take(mermaidClass)
	if !p.list.has(id) {
		return id, p.list.node(id, label)
	}
	known := p.list.labels[id]
	if known != "" && label != "" && known != label {
		return "", fmt.Errorf("the node %s is labelled both %.40q and %.40q: "+
			"keep one label, or write names with brackets in the native format, with ->", id, known, label)
	}
	p.list.labels[id] = cmp.Or(known, label)
	return id, nil
}

// mermaidEntity matches Mermaid's #quot; and #9829;, which are HTML's entities with # in place of &.
var mermaidEntity = regexp.MustCompile(`&?#(\w+);`)

// mermaidText returns a label as it is shown.
func mermaidText(label string) string {
	label = strings.Trim(label, "\"` \t")
	label = mermaidEntity.ReplaceAllStringFunc(label, func(entity string) string {
		name := strings.Trim(entity, "&#;")
		if isInteger(name) {
			return "&#" + name + ";"
		}
		return "&" + name + ";"
	})
	return withoutHTML(label)
}

// link reads a link and its label. A link of ~~~ is not visible: it only steers the layout.
func (p *mermaidParser) link() (link listedEdge, visible bool, err error) {
	groups := p.take(mermaidLink)
	if groups == nil {
		groups = p.take(mermaidTextLink)
	}
	if groups == nil {
		return link, false, fmt.Errorf("expected a link such as -->, but found %.40q", p.rest)
	}
	leftEnd := groups[1]
	label := groups[2]
	rightEnd := groups[4]
	lineWithoutEnd := groups[5]
	p.skipSpace()
	if between := p.take(mermaidLinkLabel); between != nil {
		label = between[1]
	}
	ends := map[string]endpoint{"": tail, "<": arrowhead, ">": arrowhead, "o": circle, "x": circle}
	link.mark = markOf(ends[leftEnd], ends[rightEnd])
	link.label = mermaidText(label)
	return link, !strings.HasPrefix(lineWithoutEnd, "~"), nil
}
