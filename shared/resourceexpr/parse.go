// Package resourceexpr evaluates a SidecarSet's resourcesPolicy, which computes a sidecar's resources from those of the
// pod's own containers with expressions such as "max(cpu * 50%, 100m)".
//
// Arithmetic is exact, and only the result is rounded. Start with policy.go.
package resourceexpr

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Expressions are evaluated in pod admission, so these limits bound their cost and the size of their numbers.
const (
	maxLength = 512
	maxDepth  = 32
	// maxExponent is the number of digits in the exponent of a number such as 1e9.
	maxExponent = 2
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// term is a parsed expression, or part of one.
type term struct {
	// quantity is false for a plain number, which cannot depend on the variable.
	quantity bool
	value    func(variable *big.Rat) *big.Rat
}

// parser is a recursive descent parser: a sum is made of products, and a product of factors.
type parser struct {
	rest     string
	variable corev1.ResourceName
	depth    int
}

// Parse reads an expression in which the resource's name, "cpu" or "memory", is the variable. It finds every error that
// does not depend on the variable's value, such as a division by zero.
func Parse(text string, name corev1.ResourceName) (Expression, error) {
	if len(text) > maxLength {
		return Expression{}, fmt.Errorf("must be at most %d characters", maxLength)
	}
	p := parser{rest: text, variable: name}
	root, err := p.sum()
	if err == nil && strings.TrimSpace(p.rest) != "" {
		err = p.expected("an operator")
	}
	return Expression{root: root, name: name}, err
}

func (p *parser) sum() (term, error) { return p.chain(p.product, "+", "-") }

func (p *parser) product() (term, error) { return p.chain(p.factor, "*", "/") }

// chain parses operands that are joined by any of the operators, from left to right.
func (p *parser) chain(operand func() (term, error), operators ...string) (term, error) {
	left, err := operand()
	for err == nil {
		i := slices.IndexFunc(operators, p.take)
		if i < 0 {
			break
		}
		right, rightErr := operand()
		if rightErr != nil {
			return left, rightErr
		}
		left, err = combine(operators[i], left, right)
	}
	return left, err
}

func (p *parser) factor() (term, error) {
	p.depth++
	if p.depth > maxDepth {
		return term{}, fmt.Errorf("must be nested at most %d deep", maxDepth)
	}
	defer func() { p.depth-- }()
	switch {
	case p.take("-"):
		operand, err := p.factor()
		if err != nil {
			return term{}, err
		}
		return combine("-", constant(new(big.Rat), false), operand)
	case p.take("("):
		return p.sumBefore(")")
	case strings.IndexAny(p.rest, digits+".") == 0:
		return p.literal()
	}
	switch word := p.span(letters); strings.ToLower(word) {
	case string(p.variable):
		return term{quantity: true, value: func(variable *big.Rat) *big.Rat { return variable }}, nil
	case "max", "min":
		return p.call(strings.ToLower(word))
	default:
		p.rest = word + p.rest
		return term{}, p.expected(fmt.Sprintf("a number, a quantity, %s, max or min", p.variable))
	}
}

func (p *parser) call(function string) (term, error) {
	if !p.take("(") {
		return term{}, p.expected(`"("`)
	}
	left, err := p.sumBefore(",")
	if err != nil {
		return term{}, err
	}
	right, err := p.sumBefore(")")
	if err != nil {
		return term{}, err
	}
	return combine(function, left, right)
}

func (p *parser) sumBefore(end string) (term, error) {
	inner, err := p.sum()
	if err == nil && !p.take(end) {
		err = p.expected(`"` + end + `"`)
	}
	return inner, err
}

func (p *parser) literal() (term, error) {
	mantissa := p.span(digits + ".")
	unit := p.span(letters)
	exponent := p.span(digits)
	text := mantissa + unit + exponent
	number, valid := new(big.Rat).SetString(mantissa)
	switch {
	case !valid || len(exponent) > maxExponent:
		return term{}, fmt.Errorf("%s is not a number", text)
	case unit == "" && p.take("%"):
		return constant(number.Quo(number, big.NewRat(100, 1)), false), nil
	case unit == "":
		return constant(number, false), nil
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return term{}, fmt.Errorf("%s is not a quantity such as 100m or 64Mi", text)
	}
	amount, err := exact(quantity)
	return constant(amount, true), err
}

// take skips white space, and then consumes token if it comes next.
func (p *parser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return found
}

// span consumes and returns the longest prefix that is made of these characters.
func (p *parser) span(characters string) string {
	text := p.rest
	p.rest = strings.TrimLeft(text, characters)
	return text[:len(text)-len(p.rest)]
}

func (p *parser) expected(what string) error {
	if p.rest == "" {
		return errors.New("expected " + what + " at the end")
	}
	return fmt.Errorf("expected %s at %q", what, p.rest)
}
