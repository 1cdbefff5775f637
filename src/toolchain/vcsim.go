// Debian packages govmomi's simulator without its command. This is one, with the flags that the
// sandbox passes.
package main

import (
	"crypto/tls"
	"flag"
	"log"
	"net/url"

	"github.com/vmware/govmomi/simulator"
)

func main() {
	address := flag.String("l", "127.0.0.1:8989", "address to listen on")
	username := flag.String("username", "", "the only user")
	password := flag.String("password", "", "that user's password")
	certFile := flag.String("tlscert", "", "PEM certificate")
	keyFile := flag.String("tlskey", "", "PEM key")
	flag.Parse()

	certificate, err := tls.LoadX509KeyPair(*certFile, *keyFile)
	if err != nil {
		log.Fatal(err)
	}
	model := simulator.VPX()
	if err := model.Create(); err != nil {
		log.Fatal(err)
	}
	model.Service.Listen = &url.URL{Host: *address, User: url.UserPassword(*username, *password)}
	model.Service.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	model.Service.NewServer()
	select {}
}
