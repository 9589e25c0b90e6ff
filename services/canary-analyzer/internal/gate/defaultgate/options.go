package defaultgate

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/validate"
)

const (
	// firstSoak catches an image that crashes some seconds after it starts. Together the two soak times
	// leave nearly four of Helm's five minutes for starting pods.
	firstSoak  = 45 * time.Second
	secondSoak = 20 * time.Second
	// readyTimeout is a Deployment's default progressDeadlineSeconds, so that a slow starter which
	// Kubernetes accepts is not rejected.
	readyTimeout = 10 * time.Minute
)

// Options are the operator's settings for the Gate.
type Options struct {
	enabled   bool
	overrides string
}

// AddFlags declares the options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.enabled, "default-gate", true, "keep the Gate "+name+" in Refit's namespace")
	flags.StringVar(&o.overrides, "default-gate-spec", "",
		"fields of a Gate's spec, as `YAML` or JSON, that replace those of the Gate "+name)
}

// Validate checks the options.
func (o *Options) Validate() error {
	_, err := o.spec()
	return err
}

// spec returns the spec that the Gate should have, or nil if there should be no Gate.
func (o *Options) spec() (*refit.GateSpec, error) {
	if !o.enabled {
		return nil, nil
	}
	var spec refit.GateSpec
	if err := yaml.UnmarshalStrict([]byte(o.overrides), &spec); err != nil {
		return nil, fmt.Errorf("--default-gate-spec is not a Gate's spec: %w", err)
	}
	if len(spec.Steps) == 0 {
		spec.Steps = []refit.GateStep{
			{Pods: intstr.FromInt32(1), Hold: &metav1.Duration{Duration: firstSoak}},
			{Pods: intstr.FromString("50%"), Hold: &metav1.Duration{Duration: secondSoak}},
		}
	}
	if spec.ReadyTimeout == nil {
		spec.ReadyTimeout = &metav1.Duration{Duration: readyTimeout}
	}
	if errs := validate.Gate(&spec); len(errs) > 0 {
		return nil, fmt.Errorf("--default-gate-spec is not valid: %w", errs.ToAggregate())
	}
	return &spec, nil
}
