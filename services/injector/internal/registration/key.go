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

// keyOf returns the secret key at the end of the main pod webhook's path, or "". The key is stored nowhere else.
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

// newKey returns a random key. It is in lower case, as the path of a webhook's Service has to be.
func newKey() string { return strings.ToLower(rand.Text()) }

// KeyCheck returns a function that compares a request's key with the registered one. If the cached key differs, it also
// asks the API server, which may be using a new key before the cache shows it.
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
