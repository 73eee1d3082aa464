# docker build -t qutuner .
# docker build -t qutuner:gpu --build-arg VARIANT=gpu .
ARG VARIANT=cpu

FROM python:3.11.13-slim-bookworm AS base

FROM base AS wheel
RUN apt-get update && apt-get install --yes --no-install-recommends g++
WORKDIR /source
COPY pyproject.toml CMakeLists.txt README.md LICENSE dvc.yaml ./
COPY conf conf
COPY native native
COPY src src
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheels .

FROM base AS environment
RUN python -m venv /opt/qutuner
ENV PATH=/opt/qutuner/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/constraints.txt
COPY constraints.txt /constraints.txt

FROM environment AS cpu
# PyPI's torch brings several gigabytes of CUDA libraries.
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch
COPY --from=wheel /wheels /wheels
RUN pip install "$(echo /wheels/*.whl)[serve]"

FROM environment AS gpu
COPY --from=wheel /wheels /wheels
# Both FAISS packages install the same module, so one has to go first.
RUN pip install "$(echo /wheels/*.whl)[serve]" \
    && pip uninstall --yes faiss-cpu \
    && pip install faiss-gpu==1.15.1

FROM ${VARIANT} AS installed

FROM base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home qutuner \
    && install --directory --owner qutuner --mode 700 /var/lib/qutuner
COPY --from=installed /opt/qutuner /opt/qutuner
ENV PATH=/opt/qutuner/bin:$PATH QUTUNER_STATE_DIR=/var/lib/qutuner
USER 10001
WORKDIR /home/qutuner
VOLUME /var/lib/qutuner
EXPOSE 50051 50052
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-m", "qutuner.service.probe", "127.0.0.1:50051"]
# This address is not loopback, so the server refuses to start without QUTUNER_TOKEN and TLS: see docs/service.md.
ENTRYPOINT ["qutuner", "serve", "--host", "0.0.0.0"]
