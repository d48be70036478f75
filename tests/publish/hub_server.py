"""A stand-in for the Hugging Face Hub on the loopback interface: its HTTP API for dataset repositories, and Git LFS."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

TOKEN = "stand-in-token"
REPOSITORY = r"(?P<repository>[\w.-]+/[\w.-]+?)"
API = rf"/api/datasets/{REPOSITORY}"


class Refusal(Exception):
    def __init__(self, status, message, code=""):
        self.reply = status, {"error": message}, {"X-Error-Code": code, "X-Error-Message": message}


@dataclass
class Repository:
    private: bool
    commits: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)

    def commit(self, files):
        sha = hashlib.sha1(f"{id(self)} {len(self.commits)}".encode()).hexdigest()
        self.commits[sha], self.refs["main"] = files, sha
        return sha

    def resolve(self, revision):
        if (sha := self.refs.get(revision or "main", revision)) not in self.commits:
            raise Refusal(404, "Invalid rev id", "RevisionNotFound")
        return sha

    def files(self, revision=None):
        return self.commits[self.resolve(revision)]


class HubServer(ThreadingHTTPServer):
    """uploads: the size of every large file that was sent. before: called with each request's method and path."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.objects, self.uploads = {}, {}, []
        self.before = lambda method, path: None


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def entry(path, content):
    if content is None:
        return {"type": "directory", "path": path, "oid": sha256(path.encode())[:40], "size": 0}
    return {"type": "file", "path": path, "oid": blob_id(content), "size": len(content)}


def blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def with_folders(files):
    return files | {name[: slash.start()]: None for name in files for slash in re.finditer("/", name)}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def serve(self):
        url = urlsplit(self.path)
        self.query, self.body = parse_qs(url.query), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            self.server.before(self.command, url.path)
            status, content, headers = self.route(url.path)
        except Refusal as refusal:
            status, content, headers = refusal.reply
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content * (self.command != "HEAD"))

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def route(self, path):
        trusted = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        for method, pattern, answer in ROUTES:
            if self.command.replace("HEAD", "GET") == method and (match := re.fullmatch(pattern, path)):
                given = {name: value and unquote(value) for name, value in match.groupdict().items()}
                if method == "POST" and not trusted:
                    raise Refusal(401, "Invalid username or password.")
                if name := given.get("repository"):
                    given["repository"] = self.server.repositories.get(name)
                    if given["repository"] is None or (given["repository"].private and not trusted):
                        raise Refusal(404, "Repository not found", "RepoNotFound")
                    self.name = name
                reply = answer(self, **given)
                return reply if isinstance(reply, tuple) else (200, reply, {})
        raise Refusal(404, f"The stand-in has no {self.command} {path}")

    def create(self):
        asked = json.loads(self.body)
        name = f"{asked['organization']}/{asked['name']}"
        url = {"url": f"{self.server.url}/datasets/{name}"}
        if name in self.server.repositories:
            return 409, url | {"error": "You already created this dataset repo"}, {}
        self.server.repositories[name] = Repository(private=asked.get("visibility") == "private")
        self.server.repositories[name].commit({".gitattributes": b"*.parquet filter=lfs diff=lfs merge=lfs -text\n"})
        return url

    def validate(self):
        yaml.safe_load(json.loads(self.body)["content"].split("---\n")[1])
        return {"errors": [], "warnings": []}

    def info(self, repository, revision):
        siblings = [{"rfilename": name} for name in repository.files(revision)]
        return {
            "id": self.name,
            "sha": repository.resolve(revision),
            "private": repository.private,
            "siblings": siblings,
        }

    def tree(self, repository, revision, path):
        everything, prefix = with_folders(repository.files(revision)), f"{path}/" if path else ""
        if path and everything.get(path, b"") is not None:
            raise Refusal(404, f"{path} does not exist", "EntryNotFound")
        deep = self.query.get("recursive", [""])[0].lower() == "true"
        inside = [name for name in everything if name.startswith(prefix) and (deep or "/" not in name[len(prefix) :])]
        return [entry(name, everything[name]) for name in sorted(inside)]

    def paths_info(self, repository, revision):
        everything = with_folders(repository.files(revision))
        return [entry(name, everything[name]) for name in parse_qs(self.body.decode())["paths"] if name in everything]

    def download(self, repository, revision, path):
        if (content := repository.files(revision).get(path)) is None:
            status, reply, headers = Refusal(404, "Entry not found", "EntryNotFound").reply
            return status, reply, headers | {"X-Repo-Commit": repository.resolve(revision)}
        headers = {"X-Repo-Commit": repository.resolve(revision), "ETag": f'"{blob_id(content)}"'}
        if span := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            return 206, content[int(span[1]) : int(span[2]) + 1], headers
        return 200, content, headers

    def preupload(self, repository, revision):
        def mode(path):
            return "regular" if path.endswith((".json", ".md")) else "lfs"

        paths = [file["path"] for file in json.loads(self.body)["files"]]
        return {"files": [{"path": path, "uploadMode": mode(path), "shouldIgnore": False} for path in paths]}

    def batch(self, repository):
        objects = json.loads(self.body)["objects"]
        for each in objects:
            if each["oid"] not in self.server.objects:
                each["actions"] = {"upload": {"href": f"{self.server.url}/objects/{each['oid']}"}}
        return {"transfer": "basic", "objects": objects}

    def upload(self, oid):
        if sha256(self.body) != oid:
            raise Refusal(400, "The content does not match its hash")
        self.server.objects[oid] = self.body
        self.server.uploads.append(len(self.body))
        return {}

    def commit(self, repository, revision):
        files = dict(repository.files(revision))
        for line in map(json.loads, self.body.splitlines()):
            match line["key"], line["value"]:
                case "header", {"parentCommit": parent} if parent != repository.resolve(revision):
                    raise Refusal(412, "A commit has happened since. Please refresh and try again.")
                case "file", {"path": path, "content": content}:
                    files[path] = base64.b64decode(content)
                case "lfsFile", {"path": path, "oid": oid}:
                    files[path] = self.server.objects[oid]
                case "deletedFile", {"path": path}:
                    del files[path]
        sha = repository.commit(files)
        return {"commitOid": sha, "commitUrl": f"{self.server.url}/datasets/{self.name}/commit/{sha}"}

    def tag(self, repository, revision):
        if (name := json.loads(self.body)["tag"]) in repository.refs:
            raise Refusal(409, "Tag reference exists already")
        repository.refs[name] = repository.resolve(revision)
        return {}


REVISION = "(?P<revision>[^/]+)"
ROUTES = (
    ("POST", "/api/repos/create", Handler.create),
    ("POST", "/api/validate-yaml", Handler.validate),
    ("GET", f"{API}(?:/revision/{REVISION})?", Handler.info),
    ("GET", f"{API}/tree/{REVISION}(?:/(?P<path>.+))?", Handler.tree),
    ("POST", f"{API}/paths-info/{REVISION}", Handler.paths_info),
    ("POST", f"{API}/preupload/{REVISION}", Handler.preupload),
    ("POST", f"{API}/commit/{REVISION}", Handler.commit),
    ("POST", f"{API}/tag/{REVISION}", Handler.tag),
    ("GET", f"/datasets/{REPOSITORY}/resolve/{REVISION}/(?P<path>.+)", Handler.download),
    ("POST", rf"/datasets/{REPOSITORY}\.git/info/lfs/objects/batch", Handler.batch),
    ("PUT", r"/objects/(?P<oid>\w+)", Handler.upload),
)
