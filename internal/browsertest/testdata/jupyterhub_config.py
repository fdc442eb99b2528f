"""A JupyterHub for hub_test.go. It serves HTTPS on loopback, under a base URL.

Each user's server runs under an ID of its own, which needs no account on the machine.
The test passes its settings as JSON, in HUB_SETTINGS.
"""

import json
import os
import sys

from jupyterhub.spawner import LocalProcessSpawner

settings = json.loads(os.environ["HUB_SETTINGS"])


class UnprivilegedSpawner(LocalProcessSpawner):
    def user_env(self, env):
        env["USER"] = self.user.name
        env["HOME"] = os.path.join(settings["homes"], self.user.name)
        env["SHELL"] = "/bin/bash"
        env["PATH"] = os.path.dirname(sys.executable) + ":/usr/bin:/bin"
        return env

    def make_preexec_fn(self, name):
        def become_user():
            os.setgroups([])
            os.setgid(settings["users"][name])
            os.setuid(settings["users"][name])
            os.chdir(os.path.join(settings["homes"], name))

        return become_user


c = get_config()  # noqa: F821
c.JupyterHub.bind_url = settings["address"]
c.JupyterHub.hub_bind_url = "http://127.0.0.1:" + settings["hubPort"]
c.JupyterHub.ssl_cert = "certificate.pem"
c.JupyterHub.ssl_key = "key.pem"
c.ConfigurableHTTPProxy.command = [settings["proxy"]]
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:" + settings["proxyPort"]

c.JupyterHub.authenticator_class = "dummy"
c.DummyAuthenticator.password = settings["password"]
c.Authenticator.allow_all = False
c.Authenticator.allowed_users = set(settings["users"])

c.JupyterHub.spawner_class = UnprivilegedSpawner
c.Spawner.env_keep = []
c.Spawner.http_timeout = 300
c.Spawner.notebook_dir = "~/notebooks"
# With these, JupyterLab makes no request to the network.
c.Spawner.args = [
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LanguageServerManager.autodetect=False",
]
