// Debian packages govmomi's simulator without its command. This is one, with the flags that the
// sandbox passes.
package main

import (
	"crypto/tls"
	"flag"
	"log"
	"net/url"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// In Debian's version, all clones of a VM share its disks' objects, so destroying one clone deletes the
// newest one's file. diskCopier gives the source fresh objects just before each clone takes them over.
type diskCopier struct{}

func (diskCopier) PutObject(object mo.Reference) {
	task, isTask := object.(*simulator.Task)
	if !isTask || task.Info.DescriptionId != "VirtualMachine.cloneVm" {
		return
	}
	// The call that creates the task holds the source's lock.
	hardware := &simulator.Map.Get(*task.Info.Entity).(*simulator.VirtualMachine).Config.Hardware
	devices := append([]types.BaseVirtualDevice(nil), hardware.Device...)
	for index, device := range devices {
		if shared, isDisk := device.(*types.VirtualDisk); isDisk {
			disk := *shared
			backing := *shared.Backing.(*types.VirtualDiskFlatVer2BackingInfo)
			disk.Backing = &backing
			devices[index] = &disk
		}
	}
	hardware.Device = devices
}

func (diskCopier) Reference() types.ManagedObjectReference {
	return types.ManagedObjectReference{Type: "DiskCopier", Value: "disk-copier"}
}
func (diskCopier) UpdateObject(mo.Reference, []types.PropertyChange) {}
func (diskCopier) RemoveObject(types.ManagedObjectReference)         {}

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
	simulator.Map.AddHandler(diskCopier{})
	model.Service.Listen = &url.URL{Host: *address, User: url.UserPassword(*username, *password)}
	model.Service.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	model.Service.NewServer()
	select {}
}
