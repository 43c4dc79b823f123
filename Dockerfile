ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS build
ENV PATH=/opt/memhold/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/memhold
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY memhold memhold
# The bytecode is never checked against its source, since neither can change.
RUN pip install --no-compile --constraint constraints.txt '.[postgres]' \
    && python -m compileall -q -j 0 --invalidation-mode unchecked-hash /opt/memhold/lib

ARG MODEL=Xenova/all-MiniLM-L6-v2
COPY deploy/fetch_model.py ./
RUN python fetch_model.py "$MODEL" /opt/models && chmod -R a+rX /opt/models

FROM ${BASE}
# Python's own image comes without the standard library's bytecode.
RUN python -m compileall -q -x '/(test|tests|lib2to3|site-packages)/' "$(python -c 'import os; print(os.path.dirname(os.__file__))')" \
    && useradd --uid 10001 --user-group --create-home memhold \
    && install -d -o memhold -g memhold -m 700 /data
COPY --from=build /opt/memhold /opt/memhold
COPY --from=build /opt/models /opt/models

ARG MODEL=Xenova/all-MiniLM-L6-v2
ENV PATH=/opt/memhold/bin:$PATH \
    HF_HUB_OFFLINE=1 \
    MEMHOLD_MODEL=$MODEL \
    MEMHOLD_MODEL_DIR=/opt/models \
    MEMHOLD_DATA=/data \
    MEMHOLD_HOST=0.0.0.0 \
    PORT=8502

# A number, so that a platform can give this user the volume without reading the image.
USER 10001:10001
VOLUME /data
EXPOSE 8502
STOPSIGNAL SIGTERM
HEALTHCHECK --interval=30s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.environ[\"PORT\"]}/health')"]
ENTRYPOINT ["memhold"]
CMD ["serve"]
