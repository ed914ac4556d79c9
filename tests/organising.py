"""The organiser's pages without a browser."""

import html
import json
import re
import time
from unittest.mock import patch
from urllib.parse import quote, urlencode

from tests.studies import Client


class Organiser(Client):
    def read(self, path):
        return html.unescape(self.request("GET", path)[1].decode())

    def submit(self, path, fields):
        """Post a form of the protocol as it now is. Returns the page that follows."""
        revision = re.search(r'name="revision" value="(\w+)', self.read("questions/about"))[1]
        status, body = self.request("POST", path, urlencode({"revision": revision} | fields, True))
        if status == 302:
            return self.read(self.response.headers["Location"])
        return html.unescape(body.decode())

    def send(self, path, name, content):
        with patch.dict(self.headers, {"X-File-Name": quote(name)}):
            return json.loads(self.request("POST", path, content)[1])

    def upload(self, files, table=None):
        """As the page's script does. Returns the page that follows."""
        place = f"cases/uploads/{self.post('cases/uploads')[1]['upload']}"
        if table:
            path = f"{place}/table{'' if files else '?alone'}"
            if problem := self.send(path, "cases.csv", table.encode()).get("problem"):
                return problem
        replies = {name: self.send(f"{place}/file", name, data) for name, data in files.items()}
        refused = [(name, reply["refusal"]) for name, reply in replies.items() if reply]
        assert self.request("POST", f"{place}/import", json.dumps(refused))[0] == 200
        self.wait_for_job()
        return self.read("cases")

    def wait_for_job(self):
        while json.loads(self.request("GET", "cases/job")[1])["running"]:
            time.sleep(0.05)
