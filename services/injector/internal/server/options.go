package server

import (
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/pflag"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"refit.dev/services/injector/internal/admit"
	"refit.dev/services/injector/internal/authority"
	"refit.dev/shared/service"
)

// Options are the injector's own settings.
type Options struct {
	address       string
	url           string
	failurePolicy string
	issued        bool
	clientCA      string
	admission     admit.Options
}

// AddFlags declares the options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.address, "webhook-address", ":9443", "`address` that serves admission")
	flags.StringVar(
		&o.url,
		"webhook-url",
		"",
		"`URL` at which the API server reaches admission, in place of the Service refit-injector",
	)
	flags.BoolVar(&o.issued, "webhook-certificate-issued", false,
		"serve the tls.crt, tls.key and ca.crt that an issuer such as cert-manager keeps in the Secret "+authority.SecretName)
	flags.StringVar(&o.clientCA, "webhook-client-ca", "",
		"the authorities, as `PEM` text, of the certificates that API servers present; no other client is then answered")
	flags.StringVar(
		&o.failurePolicy,
		"pod-failure-policy",
		string(admissionv1.Fail),
		"what happens to new pods that a SidecarSet or InPlaceRollout selects while no injector answers: "+
			"Fail refuses them, Ignore admits them as they are",
	)
	flags.StringVar(
		&o.admission.KruiseNamespace,
		"kruise-namespace",
		"kruise-system",
		"`namespace` where OpenKruise kept its revisions and its allow-list",
	)
	flags.BoolVar(
		&o.admission.AllowAnyAnnotation,
		"allow-any-pod-annotation",
		false,
		"let a SidecarSet that no rule of the allow-list is for patch any annotation",
	)
	flags.StringVar(&o.admission.CanaryDefaults.Provider, "mesh-provider", "istio",
		"canary-analyzer's default `router`, for warnings about Canaries")
	flags.DurationVar(&o.admission.CanaryDefaults.MinInterval, "min-interval", 10*time.Second,
		"canary-analyzer's shortest interval, for warnings about Canaries")
}

// Validate checks the options.
func (o *Options) Validate() error {
	if _, _, err := service.SplitAddress("--webhook-address", o.address); err != nil {
		return err
	}
	parsed, err := url.Parse(o.url)
	if o.url != "" && (err != nil || parsed.Scheme != "https" || parsed.Hostname() == "") {
		return fmt.Errorf("--webhook-url must look like https://host:9443, not %q", o.url)
	}
	policy := admissionv1.FailurePolicyType(o.failurePolicy)
	if policy != admissionv1.Fail && policy != admissionv1.Ignore {
		return fmt.Errorf("--pod-failure-policy must be Fail or Ignore, not %q", o.failurePolicy)
	}
	if _, err := clientAuthorities(o.clientCA); err != nil {
		return err
	}
	return service.ValidNamespace("--kruise-namespace", o.admission.KruiseNamespace)
}
