FROM python:3.11-slim

# Add `local` for the evaluators that run without a judge. It brings several GB of PyTorch.
ARG EXTRAS=postgres,parquet
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[${EXTRAS}]" \
    && useradd --uid 1000 --create-home --home-dir /data evalign

USER evalign
WORKDIR /data
VOLUME /data
EXPOSE 8420
ENTRYPOINT ["evalign"]
CMD ["studio", "--host", "0.0.0.0", "--port", "8420"]
