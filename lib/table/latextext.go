package table

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// latexSymbols has the characters that LaTeX would act on, or that its default fonts lack.
var latexSymbols = map[rune]string{
	'#': `\#`, '$': `\$`, '%': `\%`, '&': `\&`, '_': `\_`, '{': `\{`, '}': `\}`,
	'\\': `\textbackslash{}`, '^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '`': `\textasciigrave{}`,
	'<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`, '"': `\texttt{\char34}`,
	// At the start of a row, these would be read as options of the command before them.
	'[': `{[}`, '*': `{*}`,

	'–': `--`, '—': `---`, '‘': "`{}", '’': `'{}`, '“': "``", '”': `''`, '…': `\ldots{}`, '\u00a0': `~`,
	'ß': `\ss{}`, 'æ': `\ae{}`, 'Æ': `\AE{}`, 'œ': `\oe{}`, 'Œ': `\OE{}`, 'ø': `\o{}`, 'Ø': `\O{}`,
	'ł': `\l{}`, 'Ł': `\L{}`, 'ı': `\i{}`, '°': `$^\circ$`, '§': `\S{}`, '£': `\pounds{}`,
	'±': `$\pm$`, '×': `$\times$`, '·': `$\cdot$`, '−': `$-$`, '→': `$\rightarrow$`, '←': `$\leftarrow$`,
	'↔': `$\leftrightarrow$`, '≤': `$\leq$`, '≥': `$\geq$`, '≈': `$\approx$`, '≠': `$\neq$`, '∞': `$\infty$`,
	'√': `$\surd$`, '‖': `$\|$`, 'µ': `$\mu$`, '¹': `$^1$`, '²': `$^2$`, '³': `$^3$`,

	'α': `$\alpha$`, 'β': `$\beta$`, 'γ': `$\gamma$`, 'δ': `$\delta$`, 'ε': `$\varepsilon$`, 'ζ': `$\zeta$`,
	'η': `$\eta$`, 'θ': `$\theta$`, 'ι': `$\iota$`, 'κ': `$\kappa$`, 'λ': `$\lambda$`, 'μ': `$\mu$`, 'ν': `$\nu$`,
	'ξ': `$\xi$`, 'ο': `$o$`, 'π': `$\pi$`, 'ρ': `$\rho$`, 'ς': `$\varsigma$`, 'σ': `$\sigma$`, 'τ': `$\tau$`,
	'υ': `$\upsilon$`, 'φ': `$\varphi$`, 'χ': `$\chi$`, 'ψ': `$\psi$`, 'ω': `$\omega$`,
	'Γ': `$\Gamma$`, 'Δ': `$\Delta$`, 'Θ': `$\Theta$`, 'Λ': `$\Lambda$`, 'Ξ': `$\Xi$`, 'Π': `$\Pi$`,
	'Σ': `$\Sigma$`, 'Υ': `$\Upsilon$`, 'Φ': `$\Phi$`, 'Ψ': `$\Psi$`, 'Ω': `$\Omega$`,
}

// latexAccents has the command for each combining accent that the default fonts can set.
var latexAccents = map[rune]string{
	'\u0300': "\\`", '\u0301': `\'`, '\u0302': `\^`, '\u0303': `\~`, '\u0304': `\=`, '\u0306': `\u`, '\u0307': `\.`,
	'\u0308': `\"`, '\u030a': `\r`, '\u030b': `\H`, '\u030c': `\v`, '\u0323': `\d`, '\u0327': `\c`,
}

var (
	// minusSign finds a hyphen that starts a number.
	minusSign = regexp.MustCompile(`(^|[ (])-(\d)`)
	// character finds one character with the accents on it.
	character = regexp.MustCompile(`(?s).\p{Mn}*`)
)

// LaTeXText writes any text so that plain pdflatex prints it, and acts on none of it.
// A character that the default fonts lack, such as a Chinese one, is printed as its code: [U+4E2D].
func LaTeXText(text string) string {
	text = minusSign.ReplaceAllString(norm.NFC.String(Printable(text)), "$1−$2")
	var escaped strings.Builder
	previous := ""
	for _, c := range character.FindAllString(text, -1) {
		if c == previous && strings.ContainsAny(c, `-',`) {
			escaped.WriteString("{}") // or the pair would become a dash or a quotation mark
		}
		escaped.WriteString(latexCharacter(c))
		previous = c
	}
	return escaped.String()
}

func latexCharacter(c string) string {
	if symbol, known := latexSymbols[[]rune(c)[0]]; known && len([]rune(c)) == 1 {
		return symbol
	}
	parts := []rune(norm.NFD.String(c))
	text := latexLetter(parts[0])
	for _, mark := range parts[1:] {
		if accent, known := latexAccents[mark]; known {
			text = accent + "{" + text + "}"
		} else {
			text += latexLetter(mark)
		}
	}
	return text
}

func latexLetter(r rune) string {
	symbol, known := latexSymbols[r]
	switch {
	case known:
		return symbol
	case r < unicode.MaxASCII:
		return string(r)
	case r >= '₀' && r <= '₉':
		return fmt.Sprintf("$_%d$", r-'₀')
	case unicode.Is(unicode.Bidi_Control, r):
		return ""
	}
	return fmt.Sprintf("{[}%U]", r)
}
