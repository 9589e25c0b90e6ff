package resourceexpr

import (
	"errors"
	"math"
	"math/big"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

var errTooLarge = errors.New("an amount is too large")

// Expression computes a sidecar's amount of one resource from the amount that the pod's own containers have.
type Expression struct {
	root term
	name corev1.ResourceName
}

// Of evaluates the expression. CPU is rounded down to a millicore, and memory to a byte.
func (e Expression) Of(amount resource.Quantity) (resource.Quantity, error) {
	variable, err := exact(amount)
	if err != nil {
		return resource.Quantity{}, err
	}
	result := e.root.value(variable)
	if result.Sign() < 0 {
		return resource.Quantity{}, errors.New("the result is below zero")
	}
	units := new(big.Int).Set(result.Num())
	if e.name == corev1.ResourceCPU {
		units.Mul(units, big.NewInt(1000))
	}
	units.Quo(units, result.Denom())
	switch {
	case !units.IsInt64():
		return resource.Quantity{}, errTooLarge
	case e.name == corev1.ResourceCPU:
		return *resource.NewMilliQuantity(units.Int64(), resource.DecimalSI), nil
	default:
		return *resource.NewQuantity(units.Int64(), resource.BinarySI), nil
	}
}

// inRange must be checked before any exact arithmetic, which would use up memory by writing out every digit of a
// quantity such as 1e999999999.
func inRange(quantity resource.Quantity) bool {
	return math.Abs(quantity.AsApproximateFloat64()) <= math.MaxInt64
}

// exact converts a quantity to a fraction, without rounding.
func exact(quantity resource.Quantity) (*big.Rat, error) {
	if quantity.IsZero() {
		return new(big.Rat), nil
	}
	if !inRange(quantity) {
		return nil, errTooLarge
	}
	amount, _ := new(big.Rat).SetString(quantity.AsDec().String())
	return amount, nil
}

func constant(value *big.Rat, quantity bool) term {
	return term{quantity: quantity, value: func(*big.Rat) *big.Rat { return value }}
}

// combine joins two terms with an operator, or with "max" or "min". It refuses what has no meaning for quantities.
func combine(operator string, left, right term) (term, error) {
	switch {
	case operator == "*" && left.quantity && right.quantity:
		return term{}, errors.New("cannot multiply two quantities; make one a plain number or a percentage")
	case operator == "/" && right.quantity:
		return term{}, errors.New("cannot divide by a quantity; divide by a plain number")
	case operator == "/" && right.value(nil).Sign() == 0:
		return term{}, errors.New("cannot divide by zero")
	}
	return term{quantity: left.quantity || right.quantity, value: func(variable *big.Rat) *big.Rat {
		return apply(operator, left.value(variable), right.value(variable))
	}}, nil
}

func apply(operator string, a, b *big.Rat) *big.Rat {
	switch operator {
	case "+":
		return new(big.Rat).Add(a, b)
	case "-":
		return new(big.Rat).Sub(a, b)
	case "*":
		return new(big.Rat).Mul(a, b)
	case "/":
		return new(big.Rat).Quo(a, b)
	}
	if (a.Cmp(b) > 0) == (operator == "max") {
		return a
	}
	return b
}
