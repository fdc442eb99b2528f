package main

import (
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"cfrlab"
	"cfrlab/internal/kernel"
	"cfrlab/internal/lab"
)

func kernelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kernel",
		Short: "Use cfrlab in a Jupyter of your own",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(kernelInstallCommand(), kernelRunCommand(), kernelCleanUpCommand())
	return cmd
}

func kernelInstallCommand() *cobra.Command {
	var prefix string
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Register a kernel named cfrlab with your JupyterLab or JupyterHub",
		Args:  arguments(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := lab.InstallKernel(cmd.Context(), cfrlab.Source, prefix)
			if err != nil {
				return err
			}
			return printf(cmd, "installed the kernel %s in %s\n", lab.KernelName, dir)
		},
	}
	cmd.Flags().StringVar(&prefix, "prefix", "",
		"install for all users of the Jupyter in this folder, such as /usr/local (default for you alone)")
	addForceFlag(cmd)
	return cmd
}

// kernelRunCommand is what Jupyter starts.
func kernelRunCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "run LIBRARY CONNECTION_FILE",
		Hidden: true,
		Args:   atLeast(2), // some clients add arguments of their own
		RunE: func(cmd *cobra.Command, args []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			return kernel.Run(cmd.Context(), kernel.Config{
				Library:        args[0],
				ConnectionFile: args[1],
				CleanUp:        []string{self, "kernel", "clean-up"},
			})
		},
	}
}

// kernelCleanUpCommand is what a kernel starts, so that it leaves nothing behind.
func kernelCleanUpCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "clean-up SESSION",
		Hidden: true,
		Args:   arguments(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			session, err := strconv.Atoi(args[0])
			if err != nil {
				return err
			}
			return kernel.CleanUp(session, cmd.InOrStdin())
		},
	}
}
