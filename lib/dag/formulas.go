package dag

import (
	"errors"
	"regexp"
	"strings"
)

var (
	formulaStart  = regexp.MustCompile(`\A\s*[\pL\pN_.]+(\s*\+\s*[\pL\pN_.]+)*\s*=?~`)
	formulaSyntax = syntax{
		marks:            []string{"~~", "=~", "~", "+", "*", ";", ","},
		comments:         []string{"#"},
		quotes:           "\"`",
		commentsEndWords: true,
	}
)

// formulaParser reads regressions as R and lavaan write them. The effects come first:
//
//	cancer ~ 0.5*age + smoking
type formulaParser struct {
	*scanner
	builder *builder
}

// formulaTerm is a variable with its coefficient.
type formulaTerm struct {
	name   string
	weight float64
}

func readFormulas(b *builder, text string) error {
	p := formulaParser{scanner: newScanner(text, formulaSyntax), builder: b}
	for p.kind != endToken {
		if p.accept(";") || p.accept(",") {
			continue
		}
		p.formula()
		if p.kind != endToken && !p.startsLine && !p.at(";") && !p.at(",") {
			p.expected("+ or the end of the formula")
		}
	}
	return p.err
}

func (p *formulaParser) formula() {
	effects := p.sum()
	if p.at("=~") {
		p.check(errors.New("lavaan's =~ is not read: write each indicator as indicator ~ factor"))
	}
	isCovariance := p.accept("~~")
	if !isCovariance {
		p.expect("~")
	}
	causes := p.sum()
	for _, effect := range effects {
		for _, cause := range causes {
			switch {
			case p.err != nil:
				return
			case !isCovariance:
				p.check(p.builder.edge(cause.name, effect.name, cause.weight))
			case cause.name != effect.name: // a ~~ a is only a variance
				p.check(directionError(effect.name, bidirectedMark, cause.name))
			}
		}
	}
}

// sum reads terms joined by +, and declares their variables. It leaves out the intercepts 0 and 1.
func (p *formulaParser) sum() []formulaTerm {
	var terms []formulaTerm
	for {
		term := p.term()
		if term.name != "0" && term.name != "1" {
			_, err := p.builder.node(term.name)
			p.check(err)
			terms = append(terms, term)
		}
		if len(terms) > MaxNodes {
			p.check(errTooManyNodes)
		}
		if !p.accept("+") {
			return terms
		}
	}
}

func (p *formulaParser) term() formulaTerm {
	term := formulaTerm{weight: 1}
	if strings.HasPrefix(strings.TrimLeft(p.rest, " \t"), "*") {
		weight, err := parseWeight(p.value("a coefficient"))
		if err != nil {
			p.check(errors.New("a name before * is an interaction in R but a label in lavaan: " +
				"join causes with +, and put only a number before *"))
		}
		term.weight = weight
		p.expect("*")
	}
	if p.kind == wordToken && (!isPlainName(p.token) || p.token == "." || decimal.MatchString(p.token)) {
		p.check(notAName(p.token, "is a number, a function or an operator in a formula"))
	}
	term.name = p.value("a variable")
	return term
}
