package registration

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/injector/internal/admit"
)

// keyOf returns the secret that ends the path of the entry for every pod, or "". It is kept nowhere else.
func keyOf(configuration *admissionv1.MutatingWebhookConfiguration) string {
	for i := range configuration.Webhooks {
		if webhook := &configuration.Webhooks[i]; webhook.Name == podsWebhook {
			address := ptr.Deref(webhook.ClientConfig.URL, "")
			if service := webhook.ClientConfig.Service; service != nil {
				address = ptr.Deref(service.Path, "")
			}
			_, key, _ := strings.Cut(address, admit.KeyedPodsPath)
			return key
		}
	}
	return ""
}

// newKey is in lower case, as a Service's path has to be.
func newKey() string { return strings.ToLower(rand.Text()) }

// KeyCheck asks live about a key that the cache lacks, since an API server may learn of a new one first.
func KeyCheck(cache, live client.Reader) admit.KeyCheck {
	has := func(ctx context.Context, reader client.Reader, key string) bool {
		var configuration admissionv1.MutatingWebhookConfiguration
		err := reader.Get(ctx, client.ObjectKey{Name: Name}, &configuration, client.UnsafeDisableDeepCopy)
		return err == nil && subtle.ConstantTimeCompare([]byte(key), []byte(keyOf(&configuration))) == 1
	}
	return func(ctx context.Context, key string) bool {
		return key != "" && (has(ctx, cache, key) || has(ctx, live, key))
	}
}
