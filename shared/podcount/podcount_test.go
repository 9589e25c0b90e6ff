package podcount

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestResolving(t *testing.T) {
	for _, c := range []struct {
		value                string
		total, of, partition int
	}{
		{"5%", 5, 1, 1}, {"50%", 7, 4, 4}, {"0%", 7, 0, 0}, {"99%", 10, 10, 9}, {"100%", 10, 10, 10}, {"99%", 1, 1, 1},
		{"20", 10, 20, 10},
	} {
		value := intstr.Parse(c.value)
		if of, partition := Of(value, c.total), Partition(&value, c.total); of != c.of || partition != c.partition {
			t.Errorf("%s of %d: got %d and partition %d, want %d and %d", c.value, c.total, of, partition, c.of, c.partition)
		}
	}
}

func TestValidate(t *testing.T) {
	for value, valid := range map[intstr.IntOrString]bool{
		intstr.FromInt32(1): true, intstr.FromString("1%"): true, intstr.FromString("100%"): true,
		intstr.FromInt32(0): false, intstr.FromInt32(-1): false, intstr.FromString("0%"): false,
		intstr.FromString("101%"): false,
		intstr.FromString("3"):    false, intstr.FromString("2.5%"): false, intstr.FromString("-5%"): false,
		intstr.FromString(""): false,
	} {
		if errs := Validate(field.NewPath("pods"), &value, 1); (len(errs) == 0) != valid {
			t.Errorf("%#v: got %v, want valid = %v", value, errs, valid)
		}
	}
}
