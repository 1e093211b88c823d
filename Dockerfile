FROM python:3.11-slim-bookworm

RUN apt-get update \
 && apt-get install -y --no-install-recommends git tini \
 && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md /src/
COPY agent /src/agent
COPY servers /src/servers
COPY evals /src/evals
RUN python -m venv /opt/triage \
 && /opt/triage/bin/pip install --no-cache-dir /src \
 && useradd --uid 10001 --create-home triage \
 && install -d -o triage /var/cache/triage

USER 10001
WORKDIR /home/triage
ENV PATH=/opt/triage/bin:$PATH TRIAGE_CACHE_DIR=/var/cache/triage
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]

# tini reaps what a cancelled git process leaves behind.
ENTRYPOINT ["tini", "--", "triage-servers"]
CMD ["all", "--http", "--host", "0.0.0.0"]
