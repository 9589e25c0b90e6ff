package promselector

import (
	"errors"
	"regexp/syntax"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/util/strutil"
)

const (
	maxTokens = 4000
	// maxExpansion is how much larger than the query its regular expressions may be once they are compiled.
	maxExpansion = 20000
	// unicodeClass is roughly how many character ranges a Unicode class such as \pL compiles to.
	unicodeClass = 700
)

var (
	errTokens = errors.New("it has too many operators and operands")
	errRegexp = errors.New("its regular expressions are too large")
)

// Affordable refuses PromQL that would be costly even to parse, so that a tenant's query cannot exhaust a shared
// service. The parser's time is quadratic in the length of a chain of operators. It also compiles each regular
// expression, and a few kilobytes of those can take hundreds of megabytes.
func Affordable(query string) error {
	lexer := parser.Lex(query)
	left := len(query) + maxExpansion
	var item parser.Item
	var isRegexp bool
	for range maxTokens {
		lexer.NextItem(&item)
		switch item.Typ {
		case parser.EOF, parser.ERROR:
			return nil
		case parser.COMMENT:
			continue
		case parser.STRING:
			if text, err := strutil.Unquote(item.Val); err == nil && isRegexp {
				left -= regexpCost(text, left)
				if left < 0 {
					return errRegexp
				}
			}
		}
		isRegexp = item.Typ == parser.EQL_REGEX || item.Typ == parser.NEQ_REGEX
	}
	return errTokens
}

// regexpCost estimates the compiled size of a regular expression. It stops counting once the size is over most.
func regexpCost(text string, most int) int {
	cost := unicodeClass * (strings.Count(text, `\p`) + strings.Count(text, `\P`))
	if cost > most {
		return cost
	}
	if parsed, err := syntax.Parse(text, syntax.Perl); err == nil {
		cost += expanded(parsed)
	}
	return cost
}

// expanded is the size of an expression with its repeats written out.
func expanded(re *syntax.Regexp) int {
	size := 0
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += expanded(sub)
	}
	return max(1, size) * max(1, re.Min, re.Max)
}
