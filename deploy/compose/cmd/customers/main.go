// Command customers creates the sample shop in the compose stack, and then keeps sending it requests.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os/signal"
	"syscall"
	"time"

	"refit.dev/deploy/test/scenarios/traffic"
)

func main() {
	shop := flag.String("shop", "", "`address` of the shop")
	rate := flag.Int("rate", 100, "requests a second; 0 is none")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := run(ctx, *shop, *rate)
	stopped := ctx.Err() != nil
	stop()
	if !stopped {
		log.Fatal("customers: ", err)
	}
}

func run(ctx context.Context, shop string, rate int) error {
	const most = 100_000
	if rate < 0 || rate > most {
		return fmt.Errorf("--rate must be from 0 to %d, not %d", most, rate)
	}
	if err := open(ctx, shop); err != nil {
		return err
	}
	log.Printf("Sending %s up to %d requests a second.", shop, rate)
	if rate > 0 {
		defer traffic.GenerateAt(ctx, shop, rate)()
	}
	// The user may break the shop on purpose, so this container's health does not depend on the shop's responses.
	health := &http.Server{
		Addr:              "127.0.0.1:8081",
		Handler:           http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
		ReadHeaderTimeout: time.Minute,
	}
	context.AfterFunc(ctx, func() { _ = health.Close() })
	return health.ListenAndServe()
}
